import type { TabProps } from "../pages/LotPage";

export const RetentionForm = (_: TabProps) => null;
