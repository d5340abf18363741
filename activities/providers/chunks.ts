export function chunksOf<T>(items: T[], size: number): T[][] {
  return [...Map.groupBy(items, (_, at) => Math.floor(at / size)).values()];
}
