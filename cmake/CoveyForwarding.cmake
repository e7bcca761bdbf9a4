# A released header that has moved keeps working. Its old path is written into the build, and installed from there.
set(covey_forwarding "${PROJECT_BINARY_DIR}/src/forwarding")

# covey_forward(OLD NEW [ALIASES]), with paths from src/covey. ALIASES is C++ that gives classes their old names.
function(covey_forward old new)
  set(aliases "${ARGV2}")
  if(ARGC EQUAL 2)
    set(aliases "")
  endif()
  if(old MATCHES "^kernels/(packed|threaded)/")
    set(old_space ${CMAKE_MATCH_1})
    string(REGEX MATCH "cpu|gpu" space "${new}")
    string(APPEND aliases "\nnamespace covey { namespace ${space} {} namespace ${old_space} = ${space}; }")
  endif()
  file(CONFIGURE OUTPUT "${covey_forwarding}/covey/${old}.hpp" @ONLY
    CONTENT "#pragma once\n#include \"covey/@new@.hpp\"\n@aliases@\n")
endfunction()

covey_forward(ensemble/count_buckets statistics/count_buckets)
covey_forward(ensemble/histogram statistics/histogram)
covey_forward(ensemble/sampling sampling/sampling)
covey_forward(ensemble/summarize statistics/summarize)
covey_forward(ensemble/summary statistics/summary)
covey_forward(ensemble/values sampling/values)
covey_forward(equations/typed_kernels typed/typed_kernels)
covey_forward(kernels/crew kernels/launch/thread_group
  "namespace covey { using WarpCrew = WarpGroup; using TeamCrew = TeamGroup; }")
covey_forward(kernels/launcher kernels/launch/launcher
  "namespace covey { template <class Body> using CrewKernel = GroupKernel<Body>; }")
covey_forward(kernels/packed/bank kernels/cpu/bank)
covey_forward(kernels/packed/bodies kernels/cpu/bodies)
covey_forward(kernels/packed/deal kernels/cpu/work_split
  "namespace covey::cpu { using Deal = WorkSplit; }")
covey_forward(kernels/packed/lane_pool kernels/cpu/lane_pool)
covey_forward(kernels/packed/lockstep kernels/cpu/lockstep)
covey_forward(kernels/packed/packed_kernels kernels/cpu/fixed_step_kernels
  "namespace covey { template <class... T> using PackedKernels = CpuFixedStepKernels<T...>; }")
covey_forward(kernels/packed/places kernels/cpu/places)
covey_forward(kernels/packed/shared_kernels kernels/cpu/shared_kernels)
covey_forward(kernels/packed/sprint kernels/cpu/short_tile_kernel
  "namespace covey::cpu { template <class P> using Sprint = ShortTileKernel<P>; }")
covey_forward(kernels/packed/tile_sort kernels/cpu/tile_sort)
covey_forward(kernels/stepwise/course kernels/stepwise/sample_io
  "namespace covey::stepwise { template <class Real> using Course = SampleIo<Real>; }")
covey_forward(kernels/stepwise/marcher kernels/stepwise/watched_stepper
  "namespace covey::stepwise { template <class... T> using Marcher = WatchedStepper<T...>; }")
covey_forward(kernels/stepwise/packed_kernels kernels/stepwise/cpu_kernels)
covey_forward(kernels/stepwise/threaded_kernels kernels/stepwise/gpu_kernels)
covey_forward(kernels/threaded/bodies kernels/gpu/bodies)
covey_forward(kernels/threaded/threaded_kernels kernels/gpu/fixed_step_kernels
  "namespace covey { template <class... T> using ThreadedKernels = GpuFixedStepKernels<T...>; }")
covey_forward(kernels/threaded/tile_sorter kernels/gpu/tile_sorter)
covey_forward(lanes/dual autodiff/dual)
covey_forward(lanes/rules autodiff/rules)
covey_forward(lanes/slopes autodiff/slopes)
covey_forward(lanes/taped autodiff/taped)
