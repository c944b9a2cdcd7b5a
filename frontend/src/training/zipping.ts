import { Zip, ZipPassThrough } from "fflate";

/** A form carries no folder names, and some formats need them. */
export async function zipped(files: File[], onProgress: (share: number) => void): Promise<File> {
  // A browser keeps large blobs on disk, so only one file is in memory at a time.
  const parts: Blob[] = [];
  let chunks: BlobPart[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk as BlobPart);
  });
  for (const [index, file] of files.entries()) {
    const entry = new ZipPassThrough(file.webkitRelativePath || file.name);
    zip.add(entry);
    entry.push(new Uint8Array(await file.arrayBuffer()), true);
    parts.push(new Blob(chunks));
    chunks = [];
    onProgress((index + 1) / files.length);
  }
  zip.end();
  const name = files[0]?.webkitRelativePath?.split("/")[0] || "files";
  return new File([...parts, ...chunks], `${name}.zip`);
}
