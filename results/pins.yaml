# Written by `fedshift regress --update`. Each value is [pinned, tolerance].
format: 1
pins:
  apfl dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 0114a1217b627cb4, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [50.6214, 16.0]
      round 1 alpha: [0.499983, 0.0015]
      round 1 loss: [4.61459, 0.014]
      round 1 task_loss: [2.30703, 0.0069]
      round 1 update size: [0.00913291, 2.8e-05]
      round 2 alpha: [0.500028, 0.0015]
      round 2 loss: [4.58925, 0.014]
      round 2 task_loss: [2.2951, 0.0069]
      round 2 update size: [0.00917137, 2.9e-05]
      round 3 alpha: [0.500181, 0.0015]
      round 3 loss: [4.58913, 0.014]
      round 3 task_loss: [2.29589, 0.0069]
      round 3 update size: [0.00934155, 2.9e-05]
      test loss: [2.29107, 0.0069]
      bytes up: [3876910.0, 12000.0]
  apfl mechanisms:
    basis: {revision: 1, engine_revision: 1, settings: b825ce826ec44789, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [13.8, 3.0]
      round 1 alpha: [0.50024, 0.0015]
      round 1 loss: [4.61312, 0.014]
      round 1 task_loss: [2.30696, 0.007]
      round 1 update size: [0.0229377, 7.0e-05]
      round 2 alpha: [0.50119, 0.0015]
      round 2 loss: [4.60738, 0.014]
      round 2 task_loss: [2.30469, 0.0069]
      round 2 update size: [0.0226017, 6.9e-05]
      round 3 alpha: [0.502664, 0.0015]
      round 3 loss: [4.60394, 0.014]
      round 3 task_loss: [2.30365, 0.0069]
      round 3 update size: [0.0212744, 6.5e-05]
      round 4 alpha: [0.504679, 0.0015]
      round 4 loss: [4.60058, 0.014]
      round 4 task_loss: [2.30265, 0.0069]
      round 4 update size: [0.01935, 5.9e-05]
      test loss: [2.30145, 0.0069]
      bytes up: [10338400.0, 31000.0]
  ccst lodo:
    basis: {revision: 1, engine_revision: 1, settings: 1cb326caca4e22bc, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [34.875, 22.0]
      round 1 loss: [2.32991, 0.48]
      round 1 statistics' update size: [10.055, 2.1]
      round 1 task_loss: [2.32991, 0.48]
      round 1 update size: [0.0186996, 0.0038]
      round 2 loss: [2.29587, 0.47]
      round 2 statistics' update size: [6.11264, 1.2]
      round 2 task_loss: [2.29587, 0.47]
      round 2 update size: [0.0199137, 0.0041]
      round 3 loss: [2.2866, 0.47]
      round 3 statistics' update size: [3.77698, 0.77]
      round 3 task_loss: [2.2866, 0.47]
      round 3 update size: [0.01844, 0.0038]
      test loss: [2.30699, 0.47]
      bytes up: [7107720.0, 1400000.0]
  diprompt lodo:
    basis: {revision: 1, engine_revision: 1, settings: 9c174c069ce44525, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 loss: [8.89686, 0.027]
      round 1 update size: [0.255356, 0.00077]
      round 2 loss: [8.42635, 0.025]
      round 2 update size: [0.0795943, 0.00024]
      round 3 loss: [8.42074, 0.025]
      round 3 update size: [0.0807915, 0.00024]
      test loss: [2.30927, 0.0069]
      bytes up: [138600.0, 420.0]
  ditto dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 0d398fdec109bd2f, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [38.3963, 18.0]
      round 1 loss: [2.30773, 0.0069]
      round 1 task_loss: [2.30726, 0.0069]
      round 1 update size: [0.00913291, 2.8e-05]
      round 2 loss: [2.29557, 0.0069]
      round 2 task_loss: [2.29445, 0.0069]
      round 2 update size: [0.00917137, 2.9e-05]
      round 3 loss: [2.29625, 0.0069]
      round 3 task_loss: [2.29492, 0.0069]
      round 3 update size: [0.00934155, 2.9e-05]
      test loss: [2.29544, 0.0069]
      bytes up: [3876910.0, 12000.0]
  doprompt lodo:
    basis: {revision: 1, engine_revision: 1, settings: c3111b00e58bcb92, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [13.0, 3.0]
      round 1 loss: [5.3223, 0.016]
      round 1 update size: [2.94846, 0.0088]
      round 2 loss: [5.09212, 0.015]
      round 2 update size: [1.93916, 0.0058]
      round 3 loss: [4.98955, 0.015]
      round 3 update size: [1.6425, 0.0049]
      test loss: [2.28569, 0.0069]
      bytes up: [0.0, 1.0e-06]
  elcfs lodo:
    basis: {revision: 1, engine_revision: 1, settings: c602776d5c192287, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [34.0, 24.0]
      round 1 loss: [4.63229, 0.28]
      round 1 statistics' update size: [7.86728, 0.47]
      round 1 task_loss: [2.30115, 0.14]
      round 1 update size: [0.016181, 0.00097]
      round 2 loss: [4.58439, 0.28]
      round 2 statistics' update size: [5.47145, 0.33]
      round 2 task_loss: [2.2663, 0.14]
      round 2 update size: [0.0175658, 0.0011]
      round 3 loss: [4.48681, 0.27]
      round 3 statistics' update size: [3.81008, 0.23]
      round 3 task_loss: [2.24018, 0.13]
      round 3 update size: [0.0177484, 0.0011]
      test loss: [2.30632, 0.14]
      bytes up: [7107340.0, 430000.0]
  erm lodo:
    basis: {revision: 1, engine_revision: 1, settings: b67758a5a5b79aa5, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [33.625, 22.0]
      round 1 loss: [2.32725, 0.16]
      round 1 statistics' update size: [8.86258, 0.59]
      round 1 task_loss: [2.32725, 0.16]
      round 1 update size: [0.0233485, 0.0016]
      round 2 loss: [2.24296, 0.15]
      round 2 statistics' update size: [5.83031, 0.39]
      round 2 task_loss: [2.24296, 0.15]
      round 2 update size: [0.0262838, 0.0018]
      round 3 loss: [2.1648, 0.15]
      round 3 statistics' update size: [3.80318, 0.25]
      round 3 task_loss: [2.1648, 0.15]
      round 3 update size: [0.0239305, 0.0016]
      test loss: [2.30732, 0.15]
      bytes up: [0.0, 1.0e-06]
  f2dc in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 73bad486bce6bbc9, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [46.2667, 13.0]
      round 1 correction_loss: [2.35282, 0.18]
      round 1 decoupling_loss: [5.435, 0.42]
      round 1 loss: [9.0425, 0.7]
      round 1 statistics' update size: [5.03954, 0.39]
      round 1 task_loss: [2.34168, 0.18]
      round 1 update size: [0.0135317, 0.0011]
      round 2 correction_loss: [2.33567, 0.18]
      round 2 decoupling_loss: [5.4293, 0.42]
      round 2 loss: [8.98766, 0.7]
      round 2 statistics' update size: [4.18478, 0.33]
      round 2 task_loss: [2.3086, 0.18]
      round 2 update size: [0.0149693, 0.0012]
      round 3 correction_loss: [2.31138, 0.18]
      round 3 decoupling_loss: [5.48278, 0.43]
      round 3 loss: [9.04539, 0.71]
      round 3 statistics' update size: [3.46187, 0.27]
      round 3 task_loss: [2.34784, 0.18]
      round 3 update size: [0.0146587, 0.0011]
      test loss: [2.30401, 0.18]
      bytes up: [78549700.0, 6100000.0]
  fda-meta dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 283970498df16e9f, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [37.1969, 15.0]
      round 1 local_accuracy: [12.8472, 0.041]
      round 1 loss: [2.9089, 0.0093]
      round 1 meta_gradient_norm: [3.4915, 0.011]
      round 1 projection_norm: [15.1368, 0.048]
      round 1 task_loss: [2.9089, 0.0093]
      round 1 update size: [18.0727, 0.057]
      round 2 local_accuracy: [23.669, 0.075]
      round 2 loss: [2.07412, 0.0066]
      round 2 meta_gradient_norm: [0.714296, 0.0023]
      round 2 projection_norm: [1.50313, 0.0048]
      round 2 task_loss: [2.07412, 0.0066]
      round 2 update size: [2.18007, 0.0069]
      round 3 local_accuracy: [26.2731, 0.084]
      round 3 loss: [1.92255, 0.0061]
      round 3 meta_gradient_norm: [0.137191, 0.00044]
      round 3 projection_norm: [0.599386, 0.0019]
      round 3 task_loss: [1.92255, 0.0061]
      round 3 update size: [0.589169, 0.0019]
      test loss: [1.94051, 0.0062]
      bytes up: [8343140.0, 27000.0]
  fdse in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 26ec939dd3387e12, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [29.8, 13.0]
      round 1 loss: [2.3343, 0.047]
      round 1 statistics' update size: [8.05759, 0.16]
      round 1 task_loss: [2.3343, 0.047]
      round 1 update size: [0.00487534, 0.0001]
      round 2 consistency_loss: [1614.08, 33.0]
      round 2 loss: [18.4755, 0.37]
      round 2 statistics' update size: [6.63905, 0.13]
      round 2 task_loss: [2.33475, 0.047]
      round 2 update size: [0.00597815, 0.00012]
      round 3 consistency_loss: [872.923, 18.0]
      round 3 loss: [11.0711, 0.22]
      round 3 statistics' update size: [5.49179, 0.11]
      round 3 task_loss: [2.34186, 0.047]
      round 3 update size: [0.00880089, 0.00018]
      test loss: [2.30325, 0.047]
      bytes up: [5014220.0, 100000.0]
  fed-dip lodo:
    basis: {revision: 2, engine_revision: 1, settings: 6958e1653ecac7cf, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [8.0, 3.0]
      round 1 loss: [2.60237, 0.06]
      round 1 server_loss: [0.000248092, 6.7e-06]
      round 1 task_loss: [2.37156, 0.055]
      round 1 update size: [7.52993, 0.17]
      round 2 complementarity: [-0.000188022, 5.3e-06]
      round 2 consistency: [0.00137004, 3.3e-05]
      round 2 gamma: [0.960889, 0.022]
      round 2 loss: [2.57678, 0.059]
      round 2 server_loss: [3.45588e-05, 1.8e-06]
      round 2 task_loss: [2.34527, 0.054]
      round 2 update size: [3.73519, 0.086]
      round 3 complementarity: [-5.69333e-05, 2.3e-06]
      round 3 consistency: [0.00116683, 2.8e-05]
      round 3 gamma: [0.972926, 0.022]
      round 3 loss: [2.55783, 0.059]
      round 3 server_loss: [3.12628e-05, 1.7e-06]
      round 3 task_loss: [2.3262, 0.054]
      round 3 update size: [2.45404, 0.056]
      test loss: [2.30721, 0.053]
      bytes up: [1040760.0, 24000.0]
  fed-dip-cached lodo:
    basis: {revision: 2, engine_revision: 1, settings: e8d89d801557fce8, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [9.0, 3.0]
      round 1 loss: [2.59808, 0.069]
      round 1 server_loss: [0.000200974, 6.3e-06]
      round 1 task_loss: [2.36733, 0.063]
      round 1 update size: [7.48432, 0.2]
      round 2 complementarity: [-0.00260731, 7.0e-05]
      round 2 consistency: [0.00505123, 0.00013]
      round 2 gamma: [0.788133, 0.021]
      round 2 loss: [2.57353, 0.068]
      round 2 server_loss: [3.70643e-05, 2.0e-06]
      round 2 task_loss: [2.34125, 0.062]
      round 2 update size: [3.77181, 0.1]
      round 3 complementarity: [-0.000915519, 2.5e-05]
      round 3 consistency: [0.00286543, 7.7e-05]
      round 3 gamma: [0.860761, 0.023]
      round 3 loss: [2.55701, 0.068]
      round 3 server_loss: [2.24898e-05, 1.6e-06]
      round 3 task_loss: [2.32457, 0.062]
      round 3 update size: [2.42876, 0.064]
      test loss: [2.3087, 0.061]
      bytes up: [948600.0, 25000.0]
  fedadg lodo:
    basis: {revision: 1, engine_revision: 1, settings: e50fcdacd5d642ef, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [24.875, 18.0]
      round 1 adversarial_loss: [0.249228, 0.0074]
      round 1 loss: [1.99532, 0.059]
      round 1 statistics' update size: [3.97003, 0.12]
      round 1 update size: [0.00737959, 0.00022]
      round 2 adversarial_loss: [0.249624, 0.0074]
      round 2 loss: [1.98558, 0.059]
      round 2 statistics' update size: [3.35653, 0.1]
      round 2 update size: [0.00640464, 0.00019]
      round 3 adversarial_loss: [0.249051, 0.0074]
      round 3 loss: [1.99058, 0.059]
      round 3 statistics' update size: [2.84872, 0.085]
      round 3 update size: [0.00610843, 0.00018]
      test loss: [2.30271, 0.068]
      bytes up: [31067400.0, 920000.0]
  fedala dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 1c76f23ecb1e7c50, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [42.6483, 18.0]
      round 1 loss: [2.30703, 0.0069]
      round 1 task_loss: [2.30703, 0.0069]
      round 1 update size: [0.00913291, 2.8e-05]
      round 2 loss: [2.29503, 0.0069]
      round 2 task_loss: [2.29503, 0.0069]
      round 2 update size: [0.00925512, 2.9e-05]
      round 3 loss: [2.29577, 0.0069]
      round 3 task_loss: [2.29577, 0.0069]
      round 3 update size: [0.00942475, 2.9e-05]
      test loss: [2.30075, 0.0069]
      bytes up: [3876910.0, 12000.0]
  fedapt lodo:
    basis: {revision: 1, engine_revision: 1, settings: a664231a1ffb2d5c, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [12.0, 3.0]
      round 1 loss: [5.50725, 0.017]
      round 1 update size: [0.26437, 0.00079]
      round 2 loss: [5.37425, 0.016]
      round 2 update size: [0.251481, 0.00076]
      round 3 loss: [4.7342, 0.014]
      round 3 update size: [0.229886, 0.00069]
      test loss: [2.59438, 0.0078]
      bytes up: [480120.0, 1400.0]
  fedavg dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 1e58ab15410f91b2, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [39.9248, 19.0]
      round 1 loss: [2.30703, 0.0069]
      round 1 task_loss: [2.30703, 0.0069]
      round 1 update size: [0.00913291, 2.8e-05]
      round 2 loss: [2.2951, 0.0069]
      round 2 task_loss: [2.2951, 0.0069]
      round 2 update size: [0.00917137, 2.9e-05]
      round 3 loss: [2.29589, 0.0069]
      round 3 task_loss: [2.29589, 0.0069]
      round 3 update size: [0.00934155, 2.9e-05]
      test loss: [2.30095, 0.0069]
      bytes up: [3876910.0, 12000.0]
  fedavg in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 08c1ae4f3f2109f3, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [43.5667, 19.0]
      round 1 loss: [2.343, 0.047]
      round 1 statistics' update size: [4.42893, 0.089]
      round 1 task_loss: [2.343, 0.047]
      round 1 update size: [0.00838159, 0.00017]
      round 2 loss: [2.31582, 0.046]
      round 2 statistics' update size: [3.67547, 0.074]
      round 2 task_loss: [2.31582, 0.046]
      round 2 update size: [0.00876234, 0.00018]
      round 3 loss: [2.34266, 0.047]
      round 3 statistics' update size: [3.03764, 0.061]
      round 3 task_loss: [2.34266, 0.047]
      round 3 update size: [0.00806412, 0.00016]
      test loss: [2.30406, 0.046]
      bytes up: [8526960.0, 170000.0]
  fedavg published:
    basis: {revision: 1, engine_revision: 1, settings: a15880648e3a7848, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [87.2248, 12.0]
  fedavg-ft dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: a8a7f859da758c4e, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [59.5309, 16.0]
      round 1 loss: [2.30703, 0.0069]
      round 1 task_loss: [2.30703, 0.0069]
      round 1 update size: [0.00913291, 2.8e-05]
      round 2 loss: [2.2951, 0.0069]
      round 2 task_loss: [2.2951, 0.0069]
      round 2 update size: [0.00917137, 2.9e-05]
      round 3 loss: [2.29589, 0.0069]
      round 3 task_loss: [2.29589, 0.0069]
      round 3 update size: [0.00934155, 2.9e-05]
      test loss: [2.24926, 0.0068]
      bytes up: [3876910.0, 12000.0]
  fedbabu dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 09c5ee1524c5e333, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [58.9478, 16.0]
      round 1 loss: [2.30847, 0.0069]
      round 1 task_loss: [2.30847, 0.0069]
      round 1 update size: [0.00652286, 2.1e-05]
      round 2 loss: [2.2961, 0.0069]
      round 2 task_loss: [2.2961, 0.0069]
      round 2 update size: [0.00660105, 2.1e-05]
      round 3 loss: [2.29747, 0.0069]
      round 3 task_loss: [2.29747, 0.0069]
      round 3 update size: [0.00657185, 2.1e-05]
      test loss: [2.24861, 0.0067]
      bytes up: [3830470.0, 11000.0]
  fedbn in-domain:
    basis: {revision: 1, engine_revision: 1, settings: a2e9141140f7cab6, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [48.3833, 14.0]
      round 1 loss: [2.343, 0.047]
      round 1 statistics' update size: [10.473, 0.21]
      round 1 task_loss: [2.343, 0.047]
      round 1 update size: [0.0077625, 0.00016]
      round 2 loss: [2.31589, 0.047]
      round 2 statistics' update size: [8.6242, 0.17]
      round 2 task_loss: [2.31589, 0.047]
      round 2 update size: [0.008201, 0.00017]
      round 3 loss: [2.34281, 0.047]
      round 3 statistics' update size: [7.09567, 0.14]
      round 3 task_loss: [2.34281, 0.047]
      round 3 update size: [0.00764655, 0.00016]
      test loss: [2.30411, 0.046]
      bytes up: [8273950.0, 170000.0]
  fedclip lodo:
    basis: {revision: 1, engine_revision: 1, settings: 910e78c89e614b6e, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 loss: [2.80759, 0.0084]
      round 1 update size: [0.286979, 0.00086]
      round 2 loss: [2.78832, 0.0084]
      round 2 update size: [0.225265, 0.00068]
      round 3 loss: [2.77854, 0.0084]
      round 3 update size: [0.206611, 0.00062]
      test loss: [2.32789, 0.007]
      bytes up: [499320.0, 1500.0]
  feddap in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 368c4cf164f94b9b, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [34.7333, 20.0]
      round 1 loss: [2.343, 0.17]
      round 1 statistics' update size: [4.42893, 0.33]
      round 1 task_loss: [2.343, 0.17]
      round 1 update size: [0.00838159, 0.00062]
      round 2 alignment_loss: [0.347608, 0.026]
      round 2 loss: [6.99569, 0.52]
      round 2 prototype_loss: [4.3092, 0.32]
      round 2 statistics' update size: [3.67419, 0.27]
      round 2 task_loss: [2.33888, 0.17]
      round 2 update size: [0.0742045, 0.0055]
      round 3 alignment_loss: [0.368675, 0.027]
      round 3 loss: [6.40272, 0.47]
      round 3 prototype_loss: [3.67741, 0.27]
      round 3 statistics' update size: [3.04164, 0.23]
      round 3 task_loss: [2.35663, 0.17]
      round 3 update size: [0.0622765, 0.0046]
      test loss: [2.3041, 0.17]
      bytes up: [8890870.0, 660000.0]
  feddecorr dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 6079833a3f5b135c, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [44.8283, 26.0]
      round 1 decorrelation: [1.63697, 0.005]
      round 1 loss: [2.47285, 0.0075]
      round 1 task_loss: [2.30915, 0.007]
      round 1 update size: [0.000363344, 2.1e-06]
      round 2 decorrelation: [1.60248, 0.0049]
      round 2 loss: [2.4571, 0.0075]
      round 2 task_loss: [2.29685, 0.007]
      round 2 update size: [0.000360093, 2.1e-06]
      round 3 decorrelation: [1.61256, 0.0049]
      round 3 loss: [2.46012, 0.0075]
      round 3 task_loss: [2.29886, 0.007]
      round 3 update size: [0.000358841, 2.1e-06]
      test loss: [2.29992, 0.007]
      bytes up: [3876910.0, 12000.0]
  feddg-moe lodo:
    basis: {revision: 1, engine_revision: 1, settings: cd70b4e818493e2d, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 balance: [0.0164045, 5.0e-05]
      round 1 loss: [2.37685, 0.0071]
      round 1 update size: [184.913, 0.56]
      round 2 balance: [0.00712359, 2.2e-05]
      round 2 loss: [2.32802, 0.007]
      round 2 update size: [2.57408, 0.0077]
      round 3 balance: [0.00937053, 2.9e-05]
      round 3 loss: [2.31538, 0.007]
      round 3 update size: [2.13291, 0.0064]
      test loss: [2.31695, 0.007]
      bytes up: [5637960.0, 17000.0]
  feddg-moe-am lodo:
    basis: {revision: 1, engine_revision: 1, settings: ddc6c737bb442bd2, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 balance: [0.0178749, 5.5e-05]
      round 1 loss: [2.37694, 0.0072]
      round 1 update size: [0.95526, 0.0029]
      round 2 balance: [0.00681311, 2.2e-05]
      round 2 loss: [2.32866, 0.007]
      round 2 update size: [0.895247, 0.0027]
      round 3 balance: [0.00826119, 2.6e-05]
      round 3 loss: [2.32036, 0.007]
      round 3 update size: [0.810819, 0.0024]
      test loss: [2.31703, 0.007]
      bytes up: [5622600.0, 17000.0]
  feddg-moe-avg lodo:
    basis: {revision: 1, engine_revision: 1, settings: 12c64f3c2130dbaf, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 balance: [0.0164045, 5.0e-05]
      round 1 loss: [2.37685, 0.0071]
      round 1 update size: [0.964475, 0.0029]
      round 2 balance: [0.00712359, 2.2e-05]
      round 2 loss: [2.32802, 0.007]
      round 2 update size: [0.913608, 0.0027]
      round 3 balance: [0.00937053, 2.9e-05]
      round 3 loss: [2.31538, 0.007]
      round 3 update size: [0.820357, 0.0025]
      test loss: [2.31712, 0.007]
      bytes up: [5622600.0, 17000.0]
  feddg-moe-prox lodo:
    basis: {revision: 2, engine_revision: 1, settings: 995b13b6aeab7a0e, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 balance: [0.0164045, 0.00026]
      round 1 loss: [2.37685, 0.037]
      round 1 update size: [0.339973, 0.0054]
      round 2 balance: [0.00623867, 9.9e-05]
      round 2 loss: [2.32799, 0.037]
      round 2 update size: [0.351112, 0.0055]
      round 3 balance: [0.00888265, 0.00014]
      round 3 loss: [2.31542, 0.036]
      round 3 update size: [0.130021, 0.002]
      test loss: [2.31714, 0.036]
      bytes up: [5622600.0, 88000.0]
  feddg-moe-scaffold lodo:
    basis: {revision: 1, engine_revision: 1, settings: 063f382ac58a5896, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [9.0, 3.0]
      round 1 balance: [0.0164045, 5.0e-05]
      round 1 loss: [2.37685, 0.0071]
      round 1 update size: [0.964475, 0.0029]
      round 2 balance: [0.00592832, 1.9e-05]
      round 2 loss: [2.32938, 0.007]
      round 2 update size: [0.891168, 0.0027]
      round 3 balance: [0.00702928, 2.2e-05]
      round 3 loss: [2.3191, 0.007]
      round 3 update size: [0.804651, 0.0024]
      test loss: [2.32105, 0.007]
      bytes up: [11245100.0, 34000.0]
  feddyn in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 5e31252d1b8f6fde, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [53.6667, 12.0]
      round 1 loss: [2.30463, 0.0069]
      round 1 task_loss: [2.30463, 0.0069]
      round 1 update size: [0.00559909, 1.8e-05]
      round 2 loss: [2.30365, 0.0069]
      round 2 task_loss: [2.30365, 0.0069]
      round 2 update size: [0.010861, 3.4e-05]
      round 3 loss: [2.30268, 0.0069]
      round 3 task_loss: [2.30268, 0.0069]
      round 3 update size: [0.015442, 4.7e-05]
      test loss: [2.30295, 0.0069]
      bytes up: [7753820.0, 23000.0]
  fedex-lora lodo:
    basis: {revision: 1, engine_revision: 1, settings: 6e9a32945440f799, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 loss: [2.44252, 0.0073]
      round 1 task_loss: [2.44252, 0.0073]
      round 1 update size: [0.342396, 0.001]
      round 2 loss: [2.39839, 0.0072]
      round 2 task_loss: [2.39839, 0.0072]
      round 2 update size: [0.248151, 0.00075]
      round 3 loss: [2.3647, 0.0071]
      round 3 task_loss: [2.3647, 0.0071]
      round 3 update size: [0.250585, 0.00075]
      test loss: [2.32014, 0.007]
      bytes up: [407760.0, 1200.0]
  fedfa in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 2b202f8977e23568, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [21.3, 17.0]
      round 1 loss: [2.35776, 0.052]
      round 1 statistics' update size: [4.36305, 0.096]
      round 1 task_loss: [2.35776, 0.052]
      round 1 update size: [10.583, 0.23]
      round 2 loss: [2.35847, 0.052]
      round 2 statistics' update size: [3.61543, 0.08]
      round 2 task_loss: [2.35847, 0.052]
      round 2 update size: [0.044464, 0.00098]
      round 3 loss: [2.32358, 0.051]
      round 3 statistics' update size: [2.98187, 0.066]
      round 3 task_loss: [2.32358, 0.051]
      round 3 update size: [0.0428812, 0.00095]
      test loss: [2.30419, 0.051]
      bytes up: [8535020.0, 190000.0]
  fedheal in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 21affd641b64f459, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [46.4, 15.0]
      round 1 loss: [2.343, 0.047]
      round 1 masked_share: [0.0, 1.0e-06]
      round 1 statistics' update size: [4.19655, 0.084]
      round 1 task_loss: [2.343, 0.047]
      round 1 update size: [0.0076007, 0.00015]
      round 2 loss: [2.31623, 0.047]
      round 2 masked_share: [0.154458, 0.0031]
      round 2 statistics' update size: [3.56196, 0.072]
      round 2 task_loss: [2.31623, 0.047]
      round 2 update size: [0.0105902, 0.00021]
      round 3 loss: [2.33802, 0.047]
      round 3 masked_share: [0.0825704, 0.0017]
      round 3 statistics' update size: [2.99241, 0.06]
      round 3 task_loss: [2.33802, 0.047]
      round 3 update size: [0.00880471, 0.00018]
      test loss: [2.3039, 0.046]
      bytes up: [8526960.0, 170000.0]
  fedhymoe lodo:
    basis: {revision: 2, engine_revision: 1, settings: 8c9b9d63e0f2ad84, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [13.0, 3.0]
      round 1 balance: [0.291635, 0.00088]
      round 1 hypernetwork_gradient: [0.0225469, 6.9e-05]
      round 1 loss: [13.0207, 0.039]
      round 1 update size: [2.47438, 0.0074]
      round 2 balance: [0.269683, 0.00081]
      round 2 hypernetwork_gradient: [0.0183737, 5.6e-05]
      round 2 loss: [8.63123, 0.026]
      round 2 update size: [0.250825, 0.00075]
      round 3 balance: [0.249584, 0.00075]
      round 3 hypernetwork_gradient: [0.0156373, 4.8e-05]
      round 3 loss: [6.06298, 0.018]
      round 3 update size: [0.228246, 0.00069]
      test loss: [2.31402, 0.0069]
      bytes up: [8429760.0, 25000.0]
  fedhymoe-am lodo:
    basis: {revision: 2, engine_revision: 1, settings: 25b269916674bfb9, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [14.0, 3.0]
      round 1 balance: [0.29173, 0.00088]
      round 1 hypernetwork_gradient: [0.022612, 6.9e-05]
      round 1 loss: [13.0257, 0.039]
      round 1 update size: [2.47463, 0.0074]
      round 2 balance: [0.268712, 0.00081]
      round 2 hypernetwork_gradient: [0.0183807, 5.6e-05]
      round 2 loss: [8.65851, 0.026]
      round 2 update size: [0.250621, 0.00075]
      round 3 balance: [0.249296, 0.00075]
      round 3 hypernetwork_gradient: [0.0157815, 4.8e-05]
      round 3 loss: [6.06554, 0.018]
      round 3 update size: [0.228949, 0.00069]
      test loss: [2.31446, 0.0069]
      bytes up: [8429760.0, 25000.0]
  fedhymoe-avg lodo:
    basis: {revision: 2, engine_revision: 1, settings: dea6a61084a8bd7f, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [13.0, 3.0]
      round 1 balance: [0.291635, 0.00088]
      round 1 hypernetwork_gradient: [0.0225469, 6.9e-05]
      round 1 loss: [13.0207, 0.039]
      round 1 update size: [2.47438, 0.0074]
      round 2 balance: [0.269683, 0.00081]
      round 2 hypernetwork_gradient: [0.0183737, 5.6e-05]
      round 2 loss: [8.63123, 0.026]
      round 2 update size: [0.250825, 0.00075]
      round 3 balance: [0.249584, 0.00075]
      round 3 hypernetwork_gradient: [0.0156373, 4.8e-05]
      round 3 loss: [6.06298, 0.018]
      round 3 update size: [0.228246, 0.00069]
      test loss: [2.31402, 0.0069]
      bytes up: [8429760.0, 25000.0]
  fedhymoe-prox lodo:
    basis: {revision: 3, engine_revision: 1, settings: dd939159361ddd66, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [13.0, 3.0]
      round 1 balance: [0.291635, 0.00088]
      round 1 hypernetwork_gradient: [0.0225469, 6.9e-05]
      round 1 loss: [13.0207, 0.039]
      round 1 update size: [2.47437, 0.0074]
      round 2 balance: [0.269699, 0.00081]
      round 2 hypernetwork_gradient: [0.0183802, 5.6e-05]
      round 2 loss: [8.63124, 0.026]
      round 2 update size: [0.250714, 0.00075]
      round 3 balance: [0.249601, 0.00075]
      round 3 hypernetwork_gradient: [0.0156361, 4.8e-05]
      round 3 loss: [6.06287, 0.018]
      round 3 update size: [0.228101, 0.00069]
      test loss: [2.31398, 0.0069]
      bytes up: [8429760.0, 25000.0]
  fedhymoe-scaffold lodo:
    basis: {revision: 3, engine_revision: 1, settings: abbbaab87f750b3a, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 balance: [0.291635, 0.00088]
      round 1 hypernetwork_gradient: [0.0225469, 6.9e-05]
      round 1 loss: [13.0207, 0.039]
      round 1 update size: [2.47438, 0.0074]
      round 2 balance: [0.269764, 0.00081]
      round 2 hypernetwork_gradient: [0.0182976, 5.6e-05]
      round 2 loss: [8.62199, 0.026]
      round 2 update size: [0.252671, 0.00076]
      round 3 balance: [0.24972, 0.00075]
      round 3 hypernetwork_gradient: [0.0158744, 4.9e-05]
      round 3 loss: [6.05238, 0.018]
      round 3 update size: [0.22811, 0.00069]
      test loss: [2.3147, 0.0069]
      bytes up: [8616840.0, 26000.0]
  fedlc dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 152a9aaa26eae01c, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [46.8288, 16.0]
      round 1 loss: [2.14117, 0.0064]
      round 1 task_loss: [2.14117, 0.0064]
      round 1 update size: [0.00870927, 2.7e-05]
      round 2 loss: [2.13122, 0.0064]
      round 2 task_loss: [2.13122, 0.0064]
      round 2 update size: [0.00860769, 2.7e-05]
      round 3 loss: [2.12751, 0.0064]
      round 3 task_loss: [2.12751, 0.0064]
      round 3 update size: [0.00870586, 2.7e-05]
      test loss: [2.30038, 0.0069]
      bytes up: [3876910.0, 12000.0]
  fedmaple lodo:
    basis: {revision: 2, engine_revision: 1, settings: b522ee02fc4e19f4, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [9.0, 3.0]
      round 1 loss: [2.3502, 0.0071]
      round 1 update size: [0.303443, 0.00091]
      round 2 loss: [2.34684, 0.0071]
      round 2 update size: [0.227778, 0.00069]
      round 3 loss: [2.33533, 0.007]
      round 3 update size: [0.205836, 0.00062]
      test loss: [2.312, 0.007]
      bytes up: [1146360.0, 3400.0]
  fednova dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: a35c78a63e2d7da5, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [39.4775, 25.0]
      round 1 effective_steps: [6.49021, 0.019]
      round 1 loss: [2.30703, 0.0069]
      round 1 task_loss: [2.30703, 0.0069]
      round 1 update size: [0.00951384, 3.0e-05]
      round 2 effective_steps: [6.48802, 0.019]
      round 2 loss: [2.29528, 0.0069]
      round 2 task_loss: [2.29528, 0.0069]
      round 2 update size: [0.00759422, 2.4e-05]
      round 3 effective_steps: [6.48802, 0.019]
      round 3 loss: [2.29605, 0.0069]
      round 3 task_loss: [2.29605, 0.0069]
      round 3 update size: [0.00762506, 2.4e-05]
      test loss: [2.30062, 0.0069]
      bytes up: [3876980.0, 12000.0]
  fedntd dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: e377a2eeddf56cc7, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [40.9109, 23.0]
      round 1 distillation: [8.92942e-06, 1.1e-06]
      round 1 loss: [2.30704, 0.028]
      round 1 task_loss: [2.30703, 0.028]
      round 1 update size: [0.00911208, 0.00011]
      round 2 distillation: [1.01546e-05, 1.1e-06]
      round 2 loss: [2.29511, 0.028]
      round 2 task_loss: [2.2951, 0.028]
      round 2 update size: [0.00913869, 0.00011]
      round 3 distillation: [9.47509e-06, 1.1e-06]
      round 3 loss: [2.2959, 0.028]
      round 3 task_loss: [2.29589, 0.028]
      round 3 update size: [0.00930256, 0.00012]
      test loss: [2.30094, 0.028]
      bytes up: [3876910.0, 48000.0]
  fedopt in-domain:
    basis: {revision: 1, engine_revision: 1, settings: de218a9e246a82a6, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [39.7667, 15.0]
      round 1 loss: [2.343, 0.048]
      round 1 statistics' update size: [4.42893, 0.091]
      round 1 task_loss: [2.343, 0.048]
      round 1 update size: [0.00826919, 0.00017]
      round 2 loss: [2.31601, 0.048]
      round 2 statistics' update size: [3.67542, 0.076]
      round 2 task_loss: [2.31601, 0.048]
      round 2 update size: [0.0136966, 0.00028]
      round 3 loss: [2.3303, 0.048]
      round 3 statistics' update size: [3.03735, 0.063]
      round 3 task_loss: [2.3303, 0.048]
      round 3 update size: [0.016909, 0.00035]
      test loss: [2.30407, 0.047]
      bytes up: [8526960.0, 180000.0]
  fedotp lodo:
    basis: {revision: 1, engine_revision: 1, settings: c459b5b385f72546, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.2, 3.0]
      round 1 loss: [2.30939, 0.0069]
      round 1 update size: [0.267986, 0.00081]
      round 2 loss: [2.29963, 0.0069]
      round 2 update size: [0.246561, 0.00074]
      round 3 loss: [2.29917, 0.0069]
      round 3 update size: [0.240178, 0.00072]
      test loss: [2.31216, 0.0069]
      bytes up: [46200.0, 140.0]
  fedpac dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 44c3c00345eb417c, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [57.7132, 16.0]
      round 1 loss: [2.27675, 0.0068]
      round 1 own_head_weight: [0.875665, 0.0026]
      round 1 task_loss: [2.27675, 0.0068]
      round 1 update size: [0.268012, 0.00081]
      round 2 loss: [2.2429, 0.0067]
      round 2 own_head_weight: [0.899802, 0.0027]
      round 2 prototype_loss: [0.000237843, 1.7e-06]
      round 2 task_loss: [2.24278, 0.0067]
      round 2 update size: [0.224684, 0.00068]
      round 3 loss: [2.20866, 0.0066]
      round 3 own_head_weight: [0.90009, 0.0027]
      round 3 prototype_loss: [0.000225744, 1.7e-06]
      round 3 task_loss: [2.20855, 0.0066]
      round 3 update size: [0.186451, 0.00056]
      test loss: [2.17284, 0.0065]
      bytes up: [3967430.0, 12000.0]
  fedpall in-domain:
    basis: {revision: 2, engine_revision: 1, settings: f488bb1b434eb5dd, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [44.3333, 13.0]
      round 1 adversarial_loss: [0.0611227, 0.0031]
      round 1 discriminator_loss: [1.79453, 0.091]
      round 1 loss: [2.35751, 0.12]
      round 1 server_head_loss: [2.29928, 0.12]
      round 1 statistics' update size: [28.7847, 1.5]
      round 1 task_loss: [2.33917, 0.12]
      round 1 update size: [0.0671565, 0.0034]
      round 2 adversarial_loss: [0.0652755, 0.0033]
      round 2 discriminator_loss: [1.64142, 0.083]
      round 2 loss: [3.82818, 0.19]
      round 2 prototype_loss: [1.57498, 0.08]
      round 2 server_head_loss: [2.08718, 0.11]
      round 2 statistics' update size: [19.5257, 0.99]
      round 2 task_loss: [2.23362, 0.11]
      round 2 update size: [0.217272, 0.011]
      round 3 adversarial_loss: [0.0737242, 0.0037]
      round 3 discriminator_loss: [1.70348, 0.087]
      round 3 loss: [3.58547, 0.18]
      round 3 prototype_loss: [1.5734, 0.08]
      round 3 server_head_loss: [1.93016, 0.098]
      round 3 statistics' update size: [13.4302, 0.68]
      round 3 task_loss: [1.98996, 0.1]
      round 3 update size: [0.31682, 0.016]
      test loss: [2.30456, 0.12]
      bytes up: [1352380.0, 69000.0]
  fedper dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: ba0a994e0dd0269f, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [49.936, 28.0]
      round 1 loss: [2.30703, 0.0069]
      round 1 task_loss: [2.30703, 0.0069]
      round 1 update size: [0.0319793, 9.7e-05]
      round 2 loss: [2.29169, 0.0069]
      round 2 task_loss: [2.29169, 0.0069]
      round 2 update size: [0.0310852, 9.4e-05]
      round 3 loss: [2.28765, 0.0069]
      round 3 task_loss: [2.28765, 0.0069]
      round 3 update size: [0.0312992, 9.5e-05]
      test loss: [2.28768, 0.0069]
      bytes up: [3830470.0, 11000.0]
  fedpgp lodo:
    basis: {revision: 1, engine_revision: 1, settings: 70cdda8c3c5cf0ea, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [8.4, 3.0]
      round 1 contrastive_loss: [1.14433, 0.0034]
      round 1 loss: [3.45633, 0.01]
      round 1 task_loss: [2.312, 0.007]
      round 1 update size: [0.246837, 0.00074]
      round 2 contrastive_loss: [0.786718, 0.0024]
      round 2 loss: [3.09904, 0.0093]
      round 2 task_loss: [2.31232, 0.007]
      round 2 update size: [0.232252, 0.0007]
      round 3 contrastive_loss: [0.736687, 0.0022]
      round 3 loss: [3.04929, 0.0092]
      round 3 task_loss: [2.3126, 0.007]
      round 3 update size: [0.235313, 0.00071]
      test loss: [2.30667, 0.0069]
      bytes up: [46200.0, 140.0]
  fedplvm in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 4a17a014883d3ff3, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [46.0, 14.0]
      round 1 loss: [2.343, 0.054]
      round 1 statistics' update size: [4.12063, 0.096]
      round 1 task_loss: [2.343, 0.054]
      round 1 update size: [0.00736428, 0.00017]
      round 2 loss: [12.084, 0.28]
      round 2 prototype_loss: [9.76632, 0.23]
      round 2 statistics' update size: [3.46789, 0.08]
      round 2 task_loss: [2.31773, 0.054]
      round 2 update size: [0.00860453, 0.0002]
      round 3 loss: [12.0858, 0.28]
      round 3 prototype_loss: [9.74296, 0.23]
      round 3 statistics' update size: [2.90806, 0.067]
      round 3 task_loss: [2.34286, 0.054]
      round 3 update size: [0.00808636, 0.00019]
      test loss: [2.30384, 0.053]
      bytes up: [8894970.0, 210000.0]
  fedpr lodo:
    basis: {revision: 2, engine_revision: 1, settings: 6f306f8a0256be62, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 loss: [2.3537, 0.15]
      round 1 task_loss: [2.3537, 0.15]
      round 1 update size: [0.266468, 0.017]
      round 2 loss: [2.34881, 0.15]
      round 2 task_loss: [2.34881, 0.15]
      round 2 update size: [0.0201157, 0.0013]
      round 3 loss: [2.34841, 0.15]
      round 3 task_loss: [2.34841, 0.15]
      round 3 update size: [0.0182663, 0.0012]
      test loss: [2.34755, 0.15]
      bytes up: [460920.0, 30000.0]
  fedproto in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 46b3926378fdb8e6, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [50.35, 13.0]
      round 1 loss: [2.343, 0.047]
      round 1 statistics' update size: [10.473, 0.21]
      round 1 task_loss: [2.343, 0.047]
      round 1 update size: [0.0425392, 0.00085]
      round 2 loss: [2.57612, 0.052]
      round 2 prototype_loss: [0.324222, 0.0065]
      round 2 statistics' update size: [8.62308, 0.17]
      round 2 task_loss: [2.2519, 0.045]
      round 2 update size: [0.0409154, 0.00082]
      round 3 loss: [2.54166, 0.051]
      round 3 prototype_loss: [0.325388, 0.0065]
      round 3 statistics' update size: [7.09172, 0.14]
      round 3 task_loss: [2.21627, 0.044]
      round 3 update size: [0.0418885, 0.00084]
      test loss: [2.3041, 0.046]
      bytes up: [364056.0, 7300.0]
  fedprox in-domain:
    basis: {revision: 1, engine_revision: 1, settings: bc26f26b7ec3792e, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [39.6667, 12.0]
      round 1 loss: [2.30471, 0.0069]
      round 1 task_loss: [2.30463, 0.0069]
      round 1 update size: [0.00577832, 1.8e-05]
      round 2 loss: [2.30407, 0.0069]
      round 2 task_loss: [2.304, 0.0069]
      round 2 update size: [0.00600647, 1.9e-05]
      round 3 loss: [2.30376, 0.0069]
      round 3 task_loss: [2.30368, 0.0069]
      round 3 update size: [0.0057972, 1.8e-05]
      test loss: [2.30338, 0.0069]
      bytes up: [7753820.0, 23000.0]
  fedpte in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 2e4d44e92c867ead, data: 63189b9762849223}
    machine: Intel(R) Xeon(R) Processor @ 2.00GHz, torch 2.14.1
    values:
      accuracy: [44.9333, 15.0]
      round 1 loss: [2.343, 0.057]
      round 1 statistics' update size: [4.12063, 0.1]
      round 1 task_loss: [2.343, 0.057]
      round 1 update size: [0.00736428, 0.00018]
      round 2 loss: [9.20927, 0.23]
      round 2 prototype_loss: [6.89256, 0.17]
      round 2 statistics' update size: [3.46786, 0.085]
      round 2 task_loss: [2.31671, 0.057]
      round 2 update size: [0.00800583, 0.0002]
      round 3 loss: [9.22522, 0.23]
      round 3 prototype_loss: [6.8827, 0.17]
      round 3 statistics' update size: [2.90792, 0.071]
      round 3 task_loss: [2.34252, 0.057]
      round 3 update size: [0.00758417, 0.00019]
      test loss: [2.30384, 0.057]
      bytes up: [8894970.0, 220000.0]
  fedpte mechanisms:
    basis: {revision: 1, engine_revision: 1, settings: 9032ebee2be9c015, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [11.7, 11.0]
      round 1 log_split_ratio: [556.026, 12.0]
      round 1 loss: [2.30463, 0.052]
      round 1 task_loss: [2.30463, 0.052]
      round 1 update size: [0.00563962, 0.00013]
      round 2 log_split_ratio: [583.566, 13.0]
      round 2 loss: [4.52751, 0.1]
      round 2 prototype_loss: [2.22321, 0.05]
      round 2 task_loss: [2.30431, 0.052]
      round 2 update size: [0.0742486, 0.0017]
      round 3 log_split_ratio: [731.048, 16.0]
      round 3 loss: [4.45042, 0.1]
      round 3 prototype_loss: [2.14541, 0.048]
      round 3 task_loss: [2.30501, 0.052]
      round 3 update size: [0.187934, 0.0042]
      round 4 log_merge_ratio: [-718.594, 16.0]
      round 4 log_split_ratio: [668.973, 15.0]
      round 4 loss: [4.56038, 0.1]
      round 4 prototype_loss: [2.25528, 0.051]
      round 4 task_loss: [2.30511, 0.052]
      round 4 update size: [0.154812, 0.0035]
      test loss: [2.30336, 0.052]
      bytes up: [10463700.0, 230000.0]
  fedpte published:
    basis: {revision: 1, engine_revision: 1, settings: ea63a17a3eba80fd, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [88.8265, 13.0]
  fedrdn in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 674a890fd7285ba6, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [38.1, 12.0]
      round 1 loss: [2.34574, 0.047]
      round 1 statistics' update size: [4.41894, 0.088]
      round 1 task_loss: [2.34574, 0.047]
      round 1 update size: [8.40601, 0.17]
      round 2 loss: [2.33798, 0.047]
      round 2 statistics' update size: [3.66581, 0.073]
      round 2 task_loss: [2.33798, 0.047]
      round 2 update size: [0.00873784, 0.00018]
      round 3 loss: [2.36241, 0.047]
      round 3 statistics' update size: [3.02752, 0.061]
      round 3 task_loss: [2.36241, 0.047]
      round 3 update size: [0.00815011, 0.00016]
      test loss: [2.30354, 0.046]
      bytes up: [8527100.0, 170000.0]
  fedrep dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: e3f30e133d11b384, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [56.4587, 25.0]
      round 1 loss: [2.30545, 0.0069]
      round 1 task_loss: [2.30545, 0.0069]
      round 1 update size: [0.0320117, 9.7e-05]
      round 2 loss: [2.29012, 0.0069]
      round 2 task_loss: [2.29012, 0.0069]
      round 2 update size: [0.0311261, 9.4e-05]
      round 3 loss: [2.28608, 0.0069]
      round 3 task_loss: [2.28608, 0.0069]
      round 3 update size: [0.0313429, 9.5e-05]
      test loss: [2.22488, 0.0067]
      bytes up: [3830470.0, 11000.0]
  fedrod dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 62215802658f5957, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [52.8861, 22.0]
      round 1 generic_loss: [1.94901, 0.0058]
      round 1 loss: [4.26695, 0.013]
      round 1 personal_loss: [2.31794, 0.007]
      round 1 update size: [0.0319113, 9.7e-05]
      round 2 generic_loss: [1.95777, 0.0059]
      round 2 loss: [4.24851, 0.013]
      round 2 personal_loss: [2.29075, 0.0069]
      round 2 update size: [0.0306093, 9.3e-05]
      round 3 generic_loss: [1.93183, 0.0058]
      round 3 loss: [4.2208, 0.013]
      round 3 personal_loss: [2.28897, 0.0069]
      round 3 update size: [0.0307003, 9.3e-05]
      test loss: [2.28808, 0.0069]
      bytes up: [3876910.0, 12000.0]
  fedsa-lora lodo:
    basis: {revision: 1, engine_revision: 1, settings: e1db44340da241b4, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [11.2, 3.0]
      round 1 loss: [2.44252, 0.0073]
      round 1 task_loss: [2.44252, 0.0073]
      round 1 update size: [1.01481, 0.0031]
      round 2 loss: [2.37092, 0.0071]
      round 2 task_loss: [2.37092, 0.0071]
      round 2 update size: [0.898443, 0.0027]
      round 3 loss: [2.3148, 0.007]
      round 3 task_loss: [2.3148, 0.007]
      round 3 update size: [0.905956, 0.0027]
      test loss: [2.37521, 0.0071]
      bytes up: [92280.0, 280.0]
  fedsam dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 2eab710a17ea6556, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [12.311, 16.0]
      round 1 loss: [2.42208, 0.0073]
      round 1 task_loss: [2.42208, 0.0073]
      round 1 update size: [0.0325854, 9.9e-05]
      round 2 loss: [2.40965, 0.0072]
      round 2 task_loss: [2.40965, 0.0072]
      round 2 update size: [0.0269407, 8.2e-05]
      round 3 loss: [2.40124, 0.0072]
      round 3 task_loss: [2.40124, 0.0072]
      round 3 update size: [0.0210626, 6.4e-05]
      test loss: [2.3004, 0.0069]
      bytes up: [3876910.0, 12000.0]
  fedsr lodo:
    basis: {revision: 1, engine_revision: 1, settings: f96d156a00869bfb, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [19.75, 14.0]
      round 1 loss: [2.77361, 0.055]
      round 1 statistics' update size: [3.96967, 0.079]
      round 1 update size: [0.0055611, 0.00011]
      round 2 loss: [2.77755, 0.056]
      round 2 statistics' update size: [3.35678, 0.067]
      round 2 update size: [0.0069714, 0.00014]
      round 3 loss: [2.7187, 0.054]
      round 3 statistics' update size: [2.8473, 0.057]
      round 3 update size: [0.0073866, 0.00015]
      test loss: [2.31099, 0.046]
      bytes up: [38624500.0, 770000.0]
  fedtgp in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 37b7b6d999003a91, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [45.1667, 12.0]
      round 1 loss: [2.343, 0.048]
      round 1 margin: [0.0662991, 0.0014]
      round 1 server_loss: [2.47554, 0.051]
      round 1 statistics' update size: [10.473, 0.21]
      round 1 task_loss: [2.343, 0.048]
      round 1 update size: [0.0425392, 0.00087]
      round 2 loss: [7.7129, 0.16]
      round 2 margin: [0.122137, 0.0025]
      round 2 prototype_loss: [5.46012, 0.11]
      round 2 server_loss: [2.46714, 0.051]
      round 2 statistics' update size: [8.62237, 0.18]
      round 2 task_loss: [2.25278, 0.046]
      round 2 update size: [0.0509632, 0.001]
      round 3 loss: [7.60043, 0.16]
      round 3 margin: [0.169205, 0.0035]
      round 3 prototype_loss: [5.38475, 0.11]
      round 3 server_loss: [2.57121, 0.053]
      round 3 statistics' update size: [7.09177, 0.15]
      round 3 task_loss: [2.21568, 0.045]
      round 3 update size: [0.0499783, 0.001]
      test loss: [2.31294, 0.047]
      bytes up: [364056.0, 7500.0]
  ffa-lora lodo:
    basis: {revision: 1, engine_revision: 1, settings: 38381a46fc3359d6, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 loss: [2.44266, 0.0073]
      round 1 task_loss: [2.44266, 0.0073]
      round 1 update size: [0.31217, 0.00094]
      round 2 loss: [2.39808, 0.0072]
      round 2 task_loss: [2.39808, 0.0072]
      round 2 update size: [0.224426, 0.00067]
      round 3 loss: [2.36618, 0.0071]
      round 3 task_loss: [2.36618, 0.0071]
      round 3 update size: [0.219058, 0.00066]
      test loss: [2.32448, 0.007]
      bytes up: [315600.0, 950.0]
  fpl in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 3181fd79ae3451a9, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [39.3, 19.0]
      round 1 loss: [2.343, 0.067]
      round 1 statistics' update size: [4.42893, 0.13]
      round 1 task_loss: [2.343, 0.067]
      round 1 update size: [0.00838159, 0.00024]
      round 2 loss: [4.49314, 0.13]
      round 2 prototype_loss: [2.16916, 0.062]
      round 2 statistics' update size: [3.67467, 0.1]
      round 2 task_loss: [2.32398, 0.066]
      round 2 update size: [0.0426901, 0.0012]
      round 3 loss: [4.48644, 0.13]
      round 3 prototype_loss: [2.1417, 0.061]
      round 3 statistics' update size: [3.03413, 0.086]
      round 3 task_loss: [2.34474, 0.067]
      round 3 update size: [0.0419262, 0.0012]
      test loss: [2.30403, 0.066]
      bytes up: [8890870.0, 250000.0]
  ga lodo:
    basis: {revision: 1, engine_revision: 1, settings: 94166544c64df5e7, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [21.25, 17.0]
      round 1 loss: [2.30318, 0.062]
      round 1 statistics' update size: [3.97016, 0.11]
      round 1 task_loss: [2.30318, 0.062]
      round 1 update size: [0.00878915, 0.00024]
      round 2 loss: [2.28703, 0.062]
      round 2 statistics' update size: [3.35645, 0.091]
      round 2 task_loss: [2.28703, 0.062]
      round 2 update size: [0.00748338, 0.0002]
      round 3 loss: [2.29135, 0.062]
      round 3 statistics' update size: [2.84934, 0.077]
      round 3 task_loss: [2.29135, 0.062]
      round 3 update size: [0.00703415, 0.00019]
      test loss: [2.30271, 0.062]
      bytes up: [7105920.0, 190000.0]
  ga mechanisms:
    basis: {revision: 1, engine_revision: 1, settings: f3a2b279d407cd55, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [11.0, 3.0]
      round 1 loss: [2.30463, 0.0071]
      round 1 task_loss: [2.30463, 0.0071]
      round 1 update size: [0.00563962, 1.8e-05]
      round 2 loss: [2.304, 0.0071]
      round 2 task_loss: [2.304, 0.0071]
      round 2 update size: [0.00674321, 2.2e-05]
      round 3 loss: [2.30365, 0.0071]
      round 3 task_loss: [2.30365, 0.0071]
      round 3 update size: [0.00705978, 2.3e-05]
      round 4 loss: [2.30326, 0.0071]
      round 4 task_loss: [2.30326, 0.0071]
      round 4 update size: [0.00660775, 2.1e-05]
      test loss: [2.30311, 0.0071]
      bytes up: [10338600.0, 32000.0]
  hcvp lodo:
    basis: {revision: 1, engine_revision: 1, settings: aa6da26b026dae42, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [12.0, 3.0]
      round 1 loss: [5.84935, 0.018]
      round 1 update size: [0.220349, 0.00066]
      round 2 loss: [5.85253, 0.018]
      round 2 update size: [0.135433, 0.00041]
      round 3 loss: [5.66158, 0.017]
      round 3 update size: [0.109043, 0.00033]
      test loss: [2.28825, 0.0069]
      bytes up: [0.0, 1.0e-06]
  krum in-domain:
    basis: {revision: 1, engine_revision: 1, settings: a50aa160b664f9a8, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [24.4, 13.0]
      round 1 loss: [2.343, 0.2]
      round 1 statistics' update size: [2.58813, 0.22]
      round 1 task_loss: [2.343, 0.2]
      round 1 update size: [0.0109307, 0.00094]
      round 2 loss: [2.31933, 0.2]
      round 2 statistics' update size: [2.34447, 0.2]
      round 2 task_loss: [2.31933, 0.2]
      round 2 update size: [0.0105503, 0.00091]
      round 3 loss: [2.34667, 0.2]
      round 3 statistics' update size: [2.11188, 0.18]
      round 3 task_loss: [2.34667, 0.2]
      round 3 update size: [0.00972754, 0.00084]
      test loss: [2.30294, 0.2]
      bytes up: [8526960.0, 730000.0]
  lg-fedavg dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: f027240de06e4991, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [39.377, 12.0]
      round 1 loss: [2.30703, 0.0069]
      round 1 task_loss: [2.30703, 0.0069]
      round 1 update size: [0.0256556, 7.8e-05]
      round 2 loss: [2.29301, 0.0069]
      round 2 task_loss: [2.29301, 0.0069]
      round 2 update size: [0.0264421, 8.0e-05]
      round 3 loss: [2.29067, 0.0069]
      round 3 task_loss: [2.29067, 0.0069]
      round 3 update size: [0.0264842, 8.0e-05]
      test loss: [2.29396, 0.0069]
      bytes up: [46512.0, 140.0]
  linear-probe lodo:
    basis: {revision: 1, engine_revision: 1, settings: 2f976323809f96e6, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [13.0, 3.0]
      round 1 loss: [2.39861, 0.0072]
      round 1 task_loss: [2.39861, 0.0072]
      round 1 update size: [0.0582174, 0.00018]
      round 2 loss: [2.37384, 0.0071]
      round 2 task_loss: [2.37384, 0.0071]
      round 2 update size: [0.0553443, 0.00017]
      round 3 loss: [2.35954, 0.0071]
      round 3 task_loss: [2.35954, 0.0071]
      round 3 update size: [0.0532848, 0.00016]
      test loss: [2.31534, 0.0069]
      bytes up: [39120.0, 120.0]
  local dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: d31c0a73b233357d, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [48.3237, 18.0]
      round 1 loss: [2.30703, 0.0089]
      round 1 task_loss: [2.30703, 0.0089]
      round 1 update size: [0.0399684, 0.00015]
      round 2 loss: [2.28962, 0.0088]
      round 2 task_loss: [2.28962, 0.0088]
      round 2 update size: [0.0396787, 0.00015]
      round 3 loss: [2.28249, 0.0088]
      round 3 task_loss: [2.28249, 0.0088]
      round 3 update size: [0.0397657, 0.00015]
      test loss: [2.28083, 0.0088]
      bytes up: [0.0, 1.0e-06]
  majority dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: d960287d7b2ba9ed, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [30.7364, 3.0]
      test loss: [1.94224, 0.0058]
      bytes up: [0.0, 1.0e-06]
  median dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 4cf41e87b3a06073, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [31.2921, 15.0]
      round 1 loss: [2.30233, 0.0069]
      round 1 task_loss: [2.30233, 0.0069]
      round 1 update size: [0.00541201, 1.7e-05]
      round 2 loss: [2.30062, 0.0069]
      round 2 task_loss: [2.30062, 0.0069]
      round 2 update size: [0.00559107, 1.8e-05]
      round 3 loss: [2.30029, 0.0069]
      round 3 task_loss: [2.30029, 0.0069]
      round 3 update size: [0.00556991, 1.8e-05]
      test loss: [2.3052, 0.0069]
      bytes up: [7753820.0, 23000.0]
  moon in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 034d7b49ca67c19f, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [39.7667, 13.0]
      round 1 loss: [2.30463, 0.0069]
      round 1 task_loss: [2.30463, 0.0069]
      round 1 update size: [0.00608249, 1.9e-05]
      round 2 contrast: [0.690328, 0.0021]
      round 2 loss: [5.7561, 0.017]
      round 2 task_loss: [2.30445, 0.0069]
      round 2 update size: [0.0127768, 3.9e-05]
      round 3 contrast: [0.571864, 0.0017]
      round 3 loss: [5.16177, 0.016]
      round 3 task_loss: [2.30245, 0.0069]
      round 3 update size: [0.0877366, 0.00026]
      test loss: [2.30327, 0.0069]
      bytes up: [7753820.0, 23000.0]
  mpft lodo:
    basis: {revision: 2, engine_revision: 1, settings: 1c2d096c3a91411e, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [8.0, 3.0]
      round 1 server_loss: [2.26081, 0.021]
      round 1 update size: [2.37826, 0.023]
      test loss: [2.31023, 0.022]
      bytes up: [12408.0, 120.0]
  multi-krum in-domain:
    basis: {revision: 1, engine_revision: 1, settings: b5fde01531c97384, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [42.7333, 14.0]
      round 1 loss: [2.343, 0.047]
      round 1 statistics' update size: [3.97037, 0.079]
      round 1 task_loss: [2.343, 0.047]
      round 1 update size: [0.00742782, 0.00015]
      round 2 loss: [2.31716, 0.046]
      round 2 statistics' update size: [3.35791, 0.067]
      round 2 task_loss: [2.31716, 0.046]
      round 2 update size: [0.0080304, 0.00016]
      round 3 loss: [2.34441, 0.047]
      round 3 statistics' update size: [2.84383, 0.057]
      round 3 task_loss: [2.34441, 0.047]
      round 3 update size: [0.00775086, 0.00016]
      test loss: [2.30368, 0.046]
      bytes up: [8526960.0, 170000.0]
  per-fedavg dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 72f232e7789299d5, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [41.4533, 21.0]
      round 1 loss: [2.30546, 0.0072]
      round 1 update size: [0.00880845, 2.9e-05]
      round 2 loss: [2.29378, 0.0072]
      round 2 update size: [0.00722634, 2.4e-05]
      round 3 loss: [2.29448, 0.0072]
      round 3 update size: [0.00735789, 2.4e-05]
      test loss: [2.29947, 0.0072]
      bytes up: [3876910.0, 12000.0]
  pfedfda dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: d9647ac36ff90138, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [35.5549, 18.0]
      round 1 beta_covariance: [0.50896, 0.0015]
      round 1 beta_means: [0.971865, 0.0029]
      round 1 loss: [3.31044, 0.01]
      round 1 task_loss: [3.31044, 0.01]
      round 1 update size: [18.3051, 0.055]
      round 2 beta_covariance: [0.494363, 0.0015]
      round 2 beta_means: [0.860038, 0.0026]
      round 2 loss: [2.10936, 0.0064]
      round 2 task_loss: [2.10936, 0.0064]
      round 2 update size: [2.05969, 0.0062]
      round 3 beta_covariance: [0.493711, 0.0015]
      round 3 beta_means: [0.703, 0.0021]
      round 3 loss: [1.92654, 0.0058]
      round 3 task_loss: [1.92654, 0.0058]
      round 3 update size: [0.611675, 0.0018]
      test loss: [1.94438, 0.0059]
      bytes up: [4466380.0, 13000.0]
  pfedme dirichlet:
    basis: {revision: 2, engine_revision: 1, settings: fd4bae5dab7903db, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [39.106, 19.0]
      round 1 loss: [2.30169, 0.0074]
      round 1 task_loss: [2.30169, 0.0074]
      round 1 update size: [0.00452018, 1.5e-05]
      round 2 loss: [2.28902, 0.0073]
      round 2 task_loss: [2.28902, 0.0073]
      round 2 update size: [0.00452377, 1.5e-05]
      round 3 loss: [2.28981, 0.0073]
      round 3 task_loss: [2.28981, 0.0073]
      round 3 update size: [0.00464674, 1.6e-05]
      test loss: [2.29592, 0.0074]
      bytes up: [3876910.0, 12000.0]
  plan lodo:
    basis: {revision: 1, engine_revision: 1, settings: 34e258d780b27642, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [9.0, 3.0]
      round 1 loss: [3.50613, 0.011]
      round 1 update size: [0.811545, 0.0026]
      round 2 loss: [3.47478, 0.011]
      round 2 update size: [0.724209, 0.0023]
      round 3 loss: [3.46829, 0.011]
      round 3 update size: [0.733731, 0.0023]
      test loss: [2.30443, 0.0072]
      bytes up: [2038440.0, 6400.0]
  pooled in-domain:
    basis: {revision: 1, engine_revision: 1, settings: 545cfcd4a023e5db, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [79.3333, 14.0]
      round 1 loss: [2.35989, 0.049]
      round 1 statistics' update size: [16.7958, 0.35]
      round 1 task_loss: [2.35989, 0.049]
      round 1 update size: [0.0588111, 0.0012]
      round 2 loss: [2.26173, 0.047]
      round 2 statistics' update size: [5.83515, 0.12]
      round 2 task_loss: [2.26173, 0.047]
      round 2 update size: [0.0629756, 0.0013]
      round 3 loss: [2.22937, 0.047]
      round 3 statistics' update size: [2.03421, 0.043]
      round 3 task_loss: [2.22937, 0.047]
      round 3 update size: [0.0588577, 0.0012]
      test loss: [2.30319, 0.048]
      bytes up: [0.0, 1.0e-06]
  promptfl lodo:
    basis: {revision: 1, engine_revision: 1, settings: cf83ac757fa5d728, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [10.0, 3.0]
      round 1 loss: [2.32779, 0.007]
      round 1 update size: [0.0620441, 0.00019]
      round 2 loss: [2.33618, 0.007]
      round 2 update size: [0.0369658, 0.00011]
      round 3 loss: [2.31655, 0.007]
      round 3 update size: [0.0664113, 0.0002]
      test loss: [2.3051, 0.0069]
      bytes up: [46200.0, 140.0]
  scaffold in-domain:
    basis: {revision: 2, engine_revision: 1, settings: 40e0a754d289694b, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [40.0, 14.0]
      round 1 loss: [2.343, 0.047]
      round 1 statistics' update size: [4.12063, 0.082]
      round 1 task_loss: [2.343, 0.047]
      round 1 update size: [0.00595844, 0.00012]
      round 2 loss: [2.32869, 0.047]
      round 2 statistics' update size: [3.46746, 0.069]
      round 2 task_loss: [2.32869, 0.047]
      round 2 update size: [0.00687821, 0.00014]
      round 3 loss: [2.3569, 0.047]
      round 3 statistics' update size: [2.90738, 0.058]
      round 3 task_loss: [2.3569, 0.047]
      round 3 update size: [0.00638197, 0.00013]
      test loss: [2.30384, 0.046]
      bytes up: [16926300.0, 340000.0]
  swad lodo:
    basis: {revision: 1, engine_revision: 1, settings: d3f9ce4fa8c68611, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [30.75, 22.0]
      round 1 loss: [2.32725, 0.14]
      round 1 statistics' update size: [5.83124, 0.34]
      round 1 task_loss: [2.32725, 0.14]
      round 1 update size: [0.0140587, 0.00082]
      round 1 validation_loss: [2.32018, 0.14]
      round 2 loss: [2.24296, 0.13]
      round 2 statistics' update size: [6.85571, 0.4]
      round 2 task_loss: [2.24296, 0.13]
      round 2 update size: [0.0254416, 0.0015]
      round 2 validation_loss: [2.32809, 0.14]
      round 3 loss: [2.1648, 0.13]
      round 3 statistics' update size: [0.786996, 0.046]
      round 3 task_loss: [2.1648, 0.13]
      round 3 update size: [0.00580602, 0.00034]
      round 3 validation_loss: [2.33417, 0.14]
      test loss: [2.30316, 0.13]
      bytes up: [0.0, 1.0e-06]
  trimmed-mean dirichlet:
    basis: {revision: 1, engine_revision: 1, settings: 33b92f25c04ac0f6, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [34.7102, 17.0]
      round 1 loss: [2.30233, 0.0069]
      round 1 task_loss: [2.30233, 0.0069]
      round 1 update size: [0.00470387, 1.5e-05]
      round 2 loss: [2.30062, 0.0069]
      round 2 task_loss: [2.30062, 0.0069]
      round 2 update size: [0.00478097, 1.5e-05]
      round 3 loss: [2.30027, 0.0069]
      round 3 task_loss: [2.30027, 0.0069]
      round 3 update size: [0.0047868, 1.5e-05]
      test loss: [2.30508, 0.0069]
      bytes up: [7753820.0, 23000.0]
  zero-shot lodo:
    basis: {revision: 1, engine_revision: 1, settings: 8e073ed5509a52a0, data: 63189b9762849223}
    machine: AMD EPYC, torch 2.14.1
    values:
      accuracy: [12.0, 3.0]
      test loss: [2.34924, 0.007]
      bytes up: [0.0, 1.0e-06]
