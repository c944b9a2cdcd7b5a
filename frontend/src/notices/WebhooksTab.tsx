import type { TabProps } from "../pages/LotPage";

export const WebhooksTab = (_: TabProps) => null;
