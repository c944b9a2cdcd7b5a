import { expect, test } from "vitest";
import { completed, repointed, withoutCredentials } from "./addresses";

test("a bare host gets the maker's address, and a whole address is left alone", () => {
  expect(completed(" 10.0.0.7:8554 ", "rtsp", "TP-Link")).toBe("rtsp://10.0.0.7:8554/stream1");
  expect(completed("cam.lan/a.jpg", "snapshot", "Axis")).toBe("http://cam.lan/a.jpg");
  expect(completed("rtsps://cam.lan/b", "rtsp", "Axis")).toBe("rtsps://cam.lan/b");
});

test("another maker keeps the host and port, and another protocol only the host", () => {
  expect(repointed("https://cam:8443/a", "snapshot", "Bosch")).toBe("https://cam:8443/snap.jpg");
  expect(repointed("http://[fd12::7]:81/a", "rtsp", "Bosch")).toBe("rtsp://[fd12::7]/?inst=1");
  expect(repointed("http://cam/a", "mjpeg", "")).toBe("http://cam/a");
});

test("a pasted password leaves the address, whatever it holds", () => {
  expect(withoutCredentials("rtsp://admin:p@s#s/%21@10.0.0.7:554/live")).toEqual({
    address: "rtsp://10.0.0.7:554/live",
    username: "admin",
    password: "p@s#s/!",
  });
  for (const address of ["rtsp://cam:554/a@b", "http://cam/a@b", "cam:554"])
    expect(withoutCredentials(address)).toEqual({ address });
});
