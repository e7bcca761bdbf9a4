# spack env activate spack/environments/cpu && spack install
spack:
  repos:
    covey: ../../spack_repo/covey
  specs:
    - covey +openmp +mpi +hdf5
  concretizer:
    unify: true
  view: true
