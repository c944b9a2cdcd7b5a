import type { TabProps } from "../pages/LotPage";

export const ActivityTab = (_: TabProps) => null;
