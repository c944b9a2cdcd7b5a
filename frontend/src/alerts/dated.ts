import type { Survey } from "./types";

export type Dated = Survey & { expiresAt: number };

/** Expiry runs on this browser's clock, which need not agree with the server's. */
export const dated = (survey: Survey): Dated => ({
  ...survey,
  expiresAt: Date.now() + survey.fresh_for_s * 1000,
});
