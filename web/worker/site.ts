/** Workers stand at the top of the site, so their own address is its base. */
export const siteUrl = (path: string): string => new URL(path, self.location.href).href;
