#pragma once

namespace covey::app {

/// How long this process's threads have run, and how long they were ready but had no core, because another
/// process or the hypervisor had it. Both are in seconds, summed over the threads.
struct Contention {
  /// A machine is busy if threads wait for more than this share of their time. An idle one gives under 1%.
  static constexpr double busy_share = 0.05;

  double running = 0;
  double waiting = 0;

  /// Since the process started, from Linux's scheduler. Both are 0 if it keeps no statistics.
  static Contention so_far();

  void add_since(const Contention& earlier);
  double waiting_share() const { return running > 0 ? waiting / (running + waiting) : 0; }
};

/// The share of its time since `earlier` that the worst rank has waited. All ranks must call it.
double waiting_share_since(const Contention& earlier);

}  // namespace covey::app
