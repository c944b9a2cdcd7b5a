import type { TabProps } from "../pages/LotPage";

export const AuditTab = (_: TabProps) => null;
