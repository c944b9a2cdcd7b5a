import type { TabProps } from "../pages/LotPage";

export const LimitsForm = (_: TabProps) => null;
