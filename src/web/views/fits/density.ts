// Kernel density estimates of posterior draws.

const POINTS = 120;

export interface Densities {
  x: number[];
  pooled: number[];
  chains: number[][];
}

/** Gaussian kernels of Silverman's width, over all but the outermost draws. */
export function densities(chains: number[][]): Densities {
  const sorted = Float64Array.from(chains.flat()).sort();
  const quantile = (share: number): number => sorted[Math.round(share * (sorted.length - 1))] ?? 0;
  const [least, most] = [quantile(0), quantile(1)];
  const spread = (quantile(0.75) - quantile(0.25)) / 1.34 || most - least || 1;
  const width = 0.9 * spread * (sorted.length / chains.length) ** -0.2;
  const [low, high] = least < most ? [quantile(0.001), quantile(0.999)] : [least - width, most + width];
  const x = Array.from({ length: POINTS }, (_, index) => low + ((high - low) * index) / (POINTS - 1));
  const kernel = (distance: number): number =>
    Math.abs(distance) > 5 * width ? 0 : Math.exp(-0.5 * (distance / width) ** 2);
  const estimate = (draws: number[]): number[] =>
    x.map((at) => {
      // Mirrored at the extremes, so that a parameter piled against its bound does not seem to shun it.
      const sum = draws.reduce(
        (total, draw) =>
          total + kernel(at - draw) + kernel(2 * least - at - draw) + kernel(2 * most - at - draw),
        0,
      );
      return sum / (draws.length * width * Math.sqrt(2 * Math.PI));
    });
  const each = chains.map(estimate);
  const pooled = x.map((_, index) => each.reduce((sum, chain) => sum + (chain[index] ?? 0), 0) / each.length);
  return { x, pooled, chains: each };
}
