# Each bug replaces `old` by `new`. `tests` names a file in tests/algorithms/.
- name: the mean ignores the clients' sizes
  method: fedavg
  tests: averaging
  file: benchmark/federation/aggregator.py
  old: "float(entry_of(upload, \"samples\", *UPLOAD)) if self.weigh_by_samples else 1.0"
  new: "1.0"

- name: BatchNorm's statistics are not averaged
  method: fedavg
  tests: averaging
  file: benchmark/federation/aggregator.py
  old: "load_weights(self.model, mean)"
  new: "load_weights(self.model, {n: t for n, t in mean.items() if \"running\" not in n})"

- name: the mean is the last client's weights
  method: fedavg
  tests: averaging
  file: benchmark/federation/weights.py
  old: "self._sums[name].add_(tensor.cpu() if tensor.is_mps else tensor, alpha=share)"
  new: "self._sums[name] = tensor.double() * (self._totals.get(name, 0) + share)"

- name: gradients are never cleared
  method: fedprox
  tests: drift
  file: benchmark/federation/local_training.py
  old: "        optimizer.zero_grad()\n"
  new: ""

- name: the reference weights alias the live ones
  method: fedprox
  tests: drift
  file: benchmark/federation/client.py
  old: "        load_weights(self.model, self.global_weights)\n"
  new: "        load_weights(self.model, self.global_weights)\n        self.global_weights = self.model.state_dict()\n"

- name: a norm stands for its square
  method: fedprox
  tests: drift
  file: baselines/drift/fedprox.py
  old: "self.distance_to_global()"
  new: "(self.distance_to_global() + 1e-12).sqrt()"

- name: the correction's sign is flipped
  method: scaffold
  tests: drift
  file: baselines/drift/scaffold.py
  old: "theta.grad += self"
  new: "theta.grad -= self"

- name: the client forgets its control variate
  method: scaffold
  tests: drift
  file: baselines/drift/scaffold.py
  old: "        self.control = control\n"
  new: ""

- name: the linear term is dropped
  method: feddyn
  tests: drift
  file: baselines/drift/feddyn.py
  old: "self.drift[name] + theta - self"
  new: "theta - self"

- name: the positive and the negative are swapped
  method: moon
  tests: drift
  file: baselines/drift/moon.py
  old: "softplus(gap / tau)"
  new: "softplus(-gap / tau)"

- name: the server steps backwards
  method: fedopt
  tests: averaging
  file: baselines/averaging/fedopt.py
  old: "mean[name] - w[name]"
  new: "w[name] - mean[name]"

- name: BatchNorm is shared after all
  method: fedbn
  tests: averaging
  file: baselines/averaging/fedbn.py
  old: "settings: batch_norm_keys(network)"
  new: "settings: ()"

- name: the personal model is pushed from the global one
  method: ditto
  tests: personalized
  file: baselines/personalized/ditto.py
  old: "return self.settings.lam"
  new: "return -self.settings.lam"

- name: the balanced softmax's sign is flipped
  method: fedrod
  tests: personalized
  file: baselines/personalized/fedrod.py
  old: "generic + self.log_counts"
  new: "generic - self.log_counts.clamp(min=0)"

- name: the mixture has no global part
  method: apfl
  tests: personalized
  file: baselines/personalized/apfl.py
  old: "torch.lerp(w[name].detach(), v[name], self.alpha)"
  new: "self.alpha * v[name]"

- name: the client that averaging helps gains weight
  method: ga
  tests: generalization
  file: baselines/generalization/ga.py
  old: "shares + step"
  new: "shares - step"

- name: the norm penalty is dropped
  method: fedsr
  tests: generalization
  file: baselines/generalization/fedsr.py
  old: "            + self.settings.norm_weight * z.norm(dim=1).mean()\n"
  new: ""

- name: the loss goes one way only
  method: fedclip
  tests: prompts
  file: baselines/prompts/fedclip.py
  old: "cross_entropy(pairs.T, diagonal)"
  new: "cross_entropy(pairs, diagonal)"

- name: the contrast's sign is flipped
  method: fedpte
  tests: fedpte
  file: methods/fedpte/method.py
  old: "return self.settings.lam * contrast"
  new: "return -self.settings.lam * contrast"

- name: the mean is weighted by size
  method: fedpte
  tests: fedpte
  file: methods/fedpte/method.py
  old: "weigh_by_samples = False"
  new: "weigh_by_samples = True"

- name: the evidence drops the prior's precision
  method: fedpte
  tests: fedpte
  file: methods/fedpte/evidence.py
  old: "        + d / 2 * math.log(kappa0 / kappa_n)\n"
  new: ""

- name: the merge ratio is not inverted
  method: fedpte
  tests: fedpte
  file: methods/fedpte/topology.py
  old: "= -self.log_split_ratio"
  new: "= self.log_split_ratio"

- name: the complementary term's sign is flipped
  method: fed-dip
  tests: fed_dip
  file: methods/fed_dip/midd.py
  old: "return -((1"
  new: "return ((1"

- name: the contrastive loss is dropped
  method: fed-dip
  tests: fed_dip
  file: methods/fed_dip/method.py
  old: "task + self.settings.contrastive_weight * contrastive"
  new: "task"

- name: the teacher aliases the student
  method: fed-dip
  tests: fed_dip
  file: methods/fed_dip/method.py
  old: "seen = self.teacher.see(inputs)"
  new: "self.teacher.invariant = self.model.invariant\n        seen = self.teacher.see(inputs)"

- name: the hypernetwork climbs its gradient
  method: fedhymoe
  tests: fedhymoe
  file: methods/fedhymoe/method.py
  old: "= piece.view_as"
  new: "= -piece.view_as"

- name: the masks do not cancel
  method: fedhymoe
  tests: fedhymoe
  file: methods/fedhymoe/masking.py
  old: "(1 if client < other else -1) * "
  new: ""

- name: the balance loss's sign is flipped
  method: fedhymoe
  tests: fedhymoe
  file: methods/fedhymoe/method.py
  old: "+ self.settings.balance_weight"
  new: "- self.settings.balance_weight"

- name: the inner loop climbs
  method: fda-meta
  tests: fda_meta
  file: methods/fda_meta/maml.py
  old: "phi[name] - lr"
  new: "phi[name] + lr"

- name: the projection is not centred
  method: fda-meta
  tests: fda_meta
  file: methods/fda_meta/projection.py
  old: "(local.means - global_mean)"
  new: "local.means"
