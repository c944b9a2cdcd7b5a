export const Apps = () => null;
