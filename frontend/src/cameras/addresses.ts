export const SOURCES: Record<string, string> = {
  push: "HTTP push or relay",
  rtsp: "RTSP stream",
  snapshot: "HTTP snapshot",
  mjpeg: "MJPEG stream",
  video: "Video file",
  folder: "Watched folder",
  replay: "Replayed folder",
};

export const hasAddress = (source: string) => ["rtsp", "snapshot", "mjpeg"].includes(source);

/** The usual path for each source. Models differ, so the address stays editable. */
export const MAKERS: Record<string, Record<string, string>> = {
  Axis: {
    rtsp: "/axis-media/media.amp",
    snapshot: "/axis-cgi/jpg/image.cgi",
    mjpeg: "/axis-cgi/mjpg/video.cgi",
  },
  Bosch: { rtsp: "/?inst=1", snapshot: "/snap.jpg" },
  "Dahua, Amcrest": {
    rtsp: "/cam/realmonitor?channel=1&subtype=0",
    snapshot: "/cgi-bin/snapshot.cgi?channel=1",
    mjpeg: "/cgi-bin/mjpg/video.cgi?channel=1&subtype=1",
  },
  Hanwha: {
    rtsp: "/profile2/media.smp",
    snapshot: "/stw-cgi/video.cgi?msubmenu=snapshot&action=view",
  },
  Hikvision: {
    rtsp: "/Streaming/Channels/101",
    snapshot: "/ISAPI/Streaming/channels/101/picture",
    mjpeg: "/ISAPI/Streaming/channels/102/httpPreview",
  },
  Reolink: {
    rtsp: "/h264Preview_01_main",
    snapshot: "/cgi-bin/api.cgi?cmd=Snap&channel=0&rs=parkweb&user={username}&password={password}",
  },
  "TP-Link": { rtsp: "/stream1" },
  Uniview: { rtsp: "/unicast/c1/s0/live", snapshot: "/images/snapshot.jpg" },
  Vivotek: { rtsp: "/live.sdp", snapshot: "/cgi-bin/viewer/video.jpg", mjpeg: "/video.mjpg" },
};

const schemeOf = (source: string) => (source === "rtsp" ? "rtsp" : "http");

/** A bare host gets its scheme, and the maker's path. */
export function completed(text: string, source: string, maker: string): string {
  const address = text.trim();
  if (!address || address.includes("://")) return address;
  const path = address.includes("/") ? "" : (MAKERS[maker]?.[source] ?? "/");
  return `${schemeOf(source)}://${address}${path}`;
}

/** The same host, for another maker or source. Another protocol does not keep the port. */
export function repointed(text: string, source: string, maker: string): string {
  const [, scheme, host, port = ""] =
    text.trim().match(/^(?:(\w+):\/\/)?(\[.*?\]|[^/:]+)(:\d+)?/) ?? [];
  const path = MAKERS[maker]?.[source];
  if (!host || !path) return text;
  if (!scheme) return completed(host + port, source, maker);
  const isSame = scheme.startsWith(schemeOf(source));
  return isSame ? `${scheme}://${host}${port}${path}` : completed(host, source, maker);
}

/** Manuals write the user name and password into the address, where they would be shown. */
export function withoutCredentials(text: string) {
  const [, scheme = "", username, password, rest] =
    text.trim().match(/^(\w+:\/\/)?([^:/@[]+):(?!\d+\/|\/\/)(.*)@(.+)$/) ?? [];
  if (!username || !rest) return { address: text };
  return { address: scheme + rest, username: decoded(username), password: decoded(password ?? "") };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
