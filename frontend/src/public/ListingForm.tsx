import type { TabProps } from "../pages/LotPage";

export const ListingForm = (_: TabProps) => null;
