// Independent daily fields with exponential covariance and a nugget. The fields are integrated out; the gaps are either
// sampled or integrated out too, so that Stan can be timed at whichever suits the panel.
data {
  int<lower=1> sites, steps, terms;
  matrix[sites, sites] km;
  matrix[sites, steps] reading; // zero at the gaps
  matrix[sites * steps, terms] design; // site varies fastest
  array[steps] int<lower=0> gaps_at;
  array[sum(gaps_at)] int<lower=1, upper=sites> gap_site; // ordered by step
  int<lower=0, upper=1> sample_gaps;
}
parameters {
  vector[terms] beta;
  real<lower=0> field_sd, noise_sd, range_km;
  vector[sample_gaps * sum(gaps_at)] imputed;
}
model {
  matrix[sites, sites] root = cholesky_decompose(add_diag(field_sd ^ 2 * exp(km / -range_km), noise_sd ^ 2));
  matrix[sites, steps] residual = reading - to_matrix(design * beta, sites, steps);
  int seen = 0;
  target += -steps * sum(log(diagonal(root)));
  if (sample_gaps) {
    for (t in 1 : steps) {
      for (k in seen + 1 : seen + gaps_at[t]) {
        residual[gap_site[k], t] += imputed[k];
      }
      seen += gaps_at[t];
    }
    target += -0.5 * sum(columns_dot_self(mdivide_left_tri_low(root, residual)));
  } else {
    // Integrating over a step's gaps leaves a Schur complement of the precision, whatever stood in their place.
    matrix[sites, sites] precision = chol2inv(root);
    matrix[sites, steps] weighted = precision * residual;
    target += -0.5 * sum(columns_dot_product(residual, weighted));
    for (t in 1 : steps) {
      if (gaps_at[t] > 0) {
        array[gaps_at[t]] int absent = segment(gap_site, seen + 1, gaps_at[t]);
        matrix[gaps_at[t], gaps_at[t]] block_root = cholesky_decompose(precision[absent, absent]);
        target += 0.5 * dot_self(mdivide_left_tri_low(block_root, weighted[absent, t])) - sum(log(diagonal(block_root)));
        seen += gaps_at[t];
      }
    }
  }
  beta ~ normal(0, 10);
  [field_sd, noise_sd] ~ normal(0, 5);
  range_km ~ lognormal(5.5, 1.5);
}
generated quantities {
  real variance = field_sd ^ 2;
  real nugget = noise_sd ^ 2;
}
