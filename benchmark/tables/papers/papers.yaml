# What a paper's table asks, by its protocol.
questions:
  in-domain: Domain shift
  lodo: An unseen domain
  global: Label skew with one global model
  dirichlet: Label skew with personal models
  natural: Natural clients with personal models
datasets:
  {digit: Digit, digits-builtin: built-in digits, office-caltech: Office-Caltech-10, domainnet: DomainNet, pacs: PACS, vlcs: VLCS,
   office-home: Office-Home, cifar10: CIFAR-10, cifar100: CIFAR-100, cifar10-s: CIFAR-10-S, cifar100-s: CIFAR-100-S, femnist: FEMNIST,
   mnist: MNIST, fashion-mnist: Fashion-MNIST, tiny-imagenet: Tiny ImageNet, isic: ISIC,
   camelyon: Camelyon17, polyp: Fed-Polyp, prostate: Fed-Prostate}

# The plain row of a ranking is the first of these that it has. A linear probe is FedAvg on frozen features.
references: [fedavg, linear-probe, zero-shot]
# A printed figure near one of these rows gets a narrower margin.
plain: [fedavg, zero-shot]
# Encoders that test no claim.
stand_ins: [tiny-clip, untrained-clip]

# A table's own label for a row that the claims name otherwise.
labels:
  fed-dip-3: &ablation
    Fed-DIP: Full Fed-DIP (All components)
    Fed-DIP without MIDD: Full Fed-DIP w/o MIDD
    Fed-DIP without CAPE: Baseline + MIDD + A_ds (w/o CAPE)
# Its name in reported.csv, for the pages that do not know it.
printed_as:
  fed-dip-3: *ablation
  fedpte-2: {FedPTE on CLIP: FedPTE}
  fda-meta-3b: {FDA-Meta: Our model}

# A claim is that `row` beats every row under `against`. Every page of its tables is evidence.
papers:
  - name: FedPTE
    id: fedpte
    claims:
      - {text: It beats FedPLVM on Digit, tables: [fedpte-1], row: &resnet FedPTE on ResNet-10, against: [FedPLVM]}
      - {text: It beats one prototype per class on Digit, tables: [fedpte-1], row: *resnet, against: [FedProto]}
      - {text: It beats FedPLVM on Office-Caltech-10, main: true, tables: [fedpte-2], row: *resnet, against: [FedPLVM]}
      - text: It beats MPFT on frozen CLIP
        tables: [fedpte-2]
        row: FedPTE on CLIP
        against: [MPFT]
        left_open: {what: the optimiser, other: Adam in place of SGD, table: fedpte-2-clip-controls, row: "FedPTE, by Adam"}
      - {text: It beats FedPLVM at finding polyps, tables: [fedpte-7], row: FedPTE, against: [FedPLVM], column: Fed-Polyp Avg., measure: dice}
      - {text: Bayesian evidence splits and merges better than chance, tables: [fedpte-9], row: NIW, against: [Random]}
  - name: Fed-DIP
    id: fed-dip
    claims:
      - {text: It beats PLAN on an unseen domain, main: true, tables: &unseen [fed-dip-1, fed-dip-clip, fed-dip-sketch], row: Fed-DIP, against: [PLAN]}
      - {text: It beats FedCLIP on an unseen domain, tables: *unseen, row: Fed-DIP, against: [FedCLIP]}
      - {text: "Its distillation, MIDD, helps", tables: &ablations [fed-dip-3, fed-dip-sketch], row: Fed-DIP, against: [Fed-DIP without MIDD]}
      - {text: "Its prompt encoder, CAPE, helps", tables: *ablations, row: Fed-DIP, against: [Fed-DIP without CAPE]}
      - {text: It brings the domains' features closer than FedCLIP does, tables: [fed-dip-4, fed-dip-clip, fed-dip-sketch], row: Fed-DIP, against: [FedCLIP], measure: domain-distance}
  - name: FedHyMoe
    id: fedhymoe
    claims:
      - {text: It beats FedDG-MoE on an unseen domain, tables: [fedhymoe-1], row: &ttf FedHyMoe (TTF), against: [FedDG-MoE (TTF)]}
      - {text: Composing embeddings beats averaging adapters, main: true, tables: [fedhymoe-fusion, fedhymoe-clip], row: *ttf, against: ["FedHyMoe, adapters fused by convex averaging"]}
      - {text: Its generated adapter improves on the frozen features, tables: [fedhymoe-1, fedhymoe-clip], row: *ttf, against: ["FedHyMoe (TTF), adapter off", Linear probe]}
      - {text: Attention to the test batch helps, tables: [fedhymoe-1], row: *ttf, against: [FedHyMoe (Avg), "FedHyMoe (TTF), uniform attention"]}
      - {text: It is better calibrated than a plain head, tables: [fedhymoe-calibration], row: *ttf, against: [Linear probe], measure: calibration-error}
  - name: FDA-Meta
    id: fda-meta
    claims:
      - {text: "It beats FedAvg, FedAvgFT and Local under label skew", tables: &skew [fda-meta-3b, fda-meta-seeds], row: FDA-Meta, against: [FedAvg, FedAvgFT, Local], column: CIFAR10 Dir(0.1)}
      - {text: It beats pFedFDA under label skew, main: true, tables: *skew, row: FDA-Meta, against: [pFedFDA], column: CIFAR10 Dir(0.1)}
      - {text: It beats pFedFDA on scarce and corrupted data, tables: [fda-meta-3a], row: FDA-Meta, against: [pFedFDA], column: CIFAR10-S 25%}
      - {text: Fisher's projection helps, tables: [fda-meta-ablation], row: "Both, and the projection", against: ["Gaussian head, both"]}
      - {text: Meta-learning helps a new client to adapt on few examples, tables: [fda-meta-new-clients], row: FDA-Meta, against: [FDA-Meta without MAML], measure: 5-shot}
