import type { TabProps } from "../pages/LotPage";

export const HistoryTab = (_: TabProps) => null;
