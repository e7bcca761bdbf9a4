# spack env activate spack/environments/cuda && spack install
# cuda_arch is 80 for an A100, and 90 for an H100.
spack:
  repos:
    covey: ../../spack_repo/covey
  specs:
    - covey +cuda cuda_arch=90 +openmp +mpi +hdf5
  concretizer:
    unify: true
  view: true
