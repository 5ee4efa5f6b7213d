// Rescorla and Wagner's model of choices between two categories, as fit_hierarchical has it.
// Only the difference of the two categories' weights matters, and each trial is one step for all
// the people at once.
data {
  int N, T, C;
  array[T] matrix[N, C] cues;
  array[T] vector[N] outcome;  // 1 or -1
  array[T, N] int<lower=0, upper=1> choice;
  vector[2] high;
  int<lower=0, upper=1> centred;
}
parameters {
  vector[2] mu;
  vector<lower=0>[2] sigma;
  vector[N] raw_alpha;
  vector[N] raw_phi;
}
transformed parameters {
  vector[N] alpha = high[1] * Phi(centred ? raw_alpha : mu[1] + sigma[1] * raw_alpha);
  vector[N] phi = high[2] * Phi(centred ? raw_phi : mu[2] + sigma[2] * raw_phi);
}
model {
  mu ~ std_normal();
  sigma ~ std_normal();
  if (centred) {
    raw_alpha ~ normal(mu[1], sigma[1]);
    raw_phi ~ normal(mu[2], sigma[2]);
  } else {
    raw_alpha ~ std_normal();
    raw_phi ~ std_normal();
  }
  matrix[N, C] w = rep_matrix(0, N, C);
  for (t in 1:T) {
    vector[N] v = rows_dot_product(w, cues[t]);
    choice[t] ~ bernoulli_logit(phi .* v);
    w += diag_pre_multiply(alpha .* (outcome[t] - v), cues[t]);
  }
}
