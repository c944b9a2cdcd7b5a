import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { zipped } from "./zipping";

test("a folder is packed with its paths, telling how far it is", async () => {
  const contents = { "días/free/a.jpg": "one", "días/occupied/a.jpg": "two", "días/empty": "" };
  const files = Object.entries(contents).map(([webkitRelativePath, text]) =>
    Object.assign(new File([text], "a.jpg"), { webkitRelativePath }),
  );
  const shares: number[] = [];
  const zip = await zipped(files, (share) => shares.push(share));
  const found = Object.entries(unzipSync(new Uint8Array(await zip.arrayBuffer())));
  expect(found.map(([path, bytes]) => [path, strFromU8(bytes)])).toEqual(Object.entries(contents));
  expect([zip.name, shares]).toEqual(["días.zip", [1 / 3, 2 / 3, 1]]);
});
