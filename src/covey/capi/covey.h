/* covey from C: typed equations on the caller's own arrays, and whole decks. docs/guide/c.md has an example.
 * Link with -lcovey_c. Later versions only add to this header. */
#ifndef COVEY_C_INTERFACE_H
#define COVEY_C_INTERFACE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COVEY_C_VERSION 10

/* NOLINTBEGIN(performance-enum-size,readability-identifier-naming) */

/* What a function that can fail returns. */
enum { COVEY_OK, COVEY_FAILED, COVEY_BAD_INPUT, COVEY_INTERRUPTED, COVEY_CELLS_FAILED };
/* An array's type. */
enum { COVEY_FLOAT64, COVEY_FLOAT32, COVEY_INT32, COVEY_UINT8 };
/* An array's device, unless it is the number of a GPU. */
enum { COVEY_HOST = -1 };
/* A stop condition's trigger. The condition of the last is the period of a steady state, or empty. */
enum { COVEY_CROSSING, COVEY_RISING, COVEY_FALLING, COVEY_WHEN, COVEY_STEADY };
/* The lists of covey_name. */
enum { COVEY_STATES, COVEY_PARAMETERS, COVEY_SAVED, COVEY_SENSITIVITIES, COVEY_STOPS };
/* The values of the output `status`. */
enum {
  COVEY_RUNNING,
  COVEY_FINISHED,
  COVEY_STOPPED,
  COVEY_MAX_STEPS,
  COVEY_NON_FINITE,
  COVEY_STEP_UNDERFLOW,
  COVEY_CHATTERING,
  COVEY_INCONSISTENT,
  COVEY_UNSTEADY
};

typedef struct covey_plan covey_plan;
typedef struct covey_records covey_records;

/* A column of records: its numbers, with NaN for an empty cell, or else its cells as text. */
typedef struct covey_record_column {
  const char* title;
  const double* numbers;
  const char* const* texts;
} covey_record_column;

typedef struct covey_stop {
  const char* name;
  int trigger;
  const char* condition;
} covey_stop;

typedef struct covey_report {
  int64_t sample_steps;
  double seconds;
  const char* variant; /* these two live as long as the program */
  const char* policy;
} covey_report;

/* How a run spread its samples over threads. 0 or "auto" marks a setting that had no meaning for it. */
typedef struct covey_shape {
  int team_size;
  int vector_length;
  int chunk_size;
  const char* schedule; /* it lives as long as the program */
} covey_shape;

/* Where a run's arithmetic came from. */
typedef struct covey_model_code {
  const char* kind; /* "built-in", "interpreted", "compiled" or "both"; it lives as long as the program */
  /* Why the equations cannot be compiled, after the run that found it out, and else empty. It is valid until
   * the plan's next run. */
  const char* warning;
} covey_model_code;

/* What repeating some samples more finely has shown; all 0 after a run that was not checked. */
typedef struct covey_accuracy {
  int64_t checked;
  int64_t doubtful;
  double worst; /* an error, as a share of its value's size */
} covey_accuracy;

/* A column of results. */
typedef struct covey_column {
  const char* name;
  const char* role; /* "state", "parameter", "saved", "output", "sensitivity", "objective", or its name */
  int type;
  const void* data; /* only for covey_summarize */
} covey_column;

/* The files of covey_run_deck, as the command's options of these names. A path may be null. */
typedef struct covey_files {
  const char* output;
  const char* checkpoint;
  double checkpoint_every;
} covey_files;

/* An array of a simulation. It has up to three axes of cells, and then one of states or parameters. A mask
 * has only those of the cells. Strides count values, not bytes, and may be negative. */
typedef struct covey_array {
  void* data;
  int type;
  int device;
  int rank; /* its number of axes */
  int64_t extents[4];
  int64_t strides[4];
} covey_array;

/* What covey_advance has done for this rank's cells. */
typedef struct covey_advance_report {
  int64_t cells; /* within the mask */
  int64_t steps;
  int64_t rejected;
  int64_t retried;  /* the cells that needed a second try */
  int64_t failed;   /* the cells that keep their starting states */
  int64_t doubtful; /* without a tolerance, the cells whose solutions did not agree */
  int64_t sent;     /* cells, to other ranks */
  int64_t received;
  double seconds;
} covey_advance_report;

/* Called between launches, and with two zeros during a wait for the compiler or other long work. Unless it
 * returns 0, the run ends with COVEY_INTERRUPTED. */
typedef int (*covey_progress)(void* context, int64_t sample_steps, int64_t planned_steps);

/* NOLINTEND(performance-enum-size,readability-identifier-naming) */

/* Any call that reads or prepares something large asks this function now and then, on the caller's thread.
 * Unless it returns 0, the call ends with COVEY_INTERRUPTED. It is for the whole process, and null removes
 * it. */
void covey_set_interrupt(int (*asks_to_stop)(void));

/* The COVEY_C_VERSION of the library. */
int covey_c_version(void);

/* Why this thread's last failed call failed. It is valid until the next one fails. */
const char* covey_message(void);

/* Sets *plan, or to null on failure. Nothing is compiled before the first run. */
int covey_create(const char* equations, const covey_stop* stops, int stop_count, covey_plan** plan);
/* The same with the text of further sections of a deck, such as [[event]], [tables.drag] and [output]. */
int covey_create_with(const char* equations, const covey_stop* stops, int stop_count, const char* sections,
                      covey_plan** plan);
/* The same from a deck's file, or from its text, whose paths are relative to the working folder. */
int covey_open_deck(const char* path, covey_plan** plan);
int covey_parse_deck(const char* text, covey_plan** plan);
void covey_destroy(covey_plan* plan);

/* An entry of one of the plan's lists of names; null beyond its end. */
const char* covey_name(const covey_plan* plan, int list, int index);

/* The same for the columns that can be outputs; null beyond their end. It is valid until a key is set. */
const covey_column* covey_column_at(const covey_plan* plan, int index);

/* Sets any key of a deck, as in ("solver.rtol", "1e-8") or ("values.k", "{ lognormal = [5, 0.3] }"). */
int covey_set(covey_plan* plan, const char* key, const char* value);
/* Saves the states at these times too, as outputs such as `x@0.5`. The times are copied. */
int covey_set_times(covey_plan* plan, const double* times, int count);
/* Also gives the results' derivatives by these parameters, initial states, `t0` or `t_end`, as outputs such
 * as `dx/dc` and `dx@0.5/dc`. An array stands for its elements. The names are copied. */
int covey_set_sensitivities(covey_plan* plan, const char* const* names, int count);

/* Reads and checks the long table of pharmacometrics, from a CSV file or from columns, which are copied. `id`
 * and `time` are titles, or null for ID and TIME. Sets *records, or to null on failure. */
int covey_read_records(const char* path, const char* id, const char* time, covey_records** records);
int covey_make_records(const covey_record_column* columns, int count, int64_t rows, const char* id,
                       const char* time, covey_records** records);
/* A plan that uses them keeps them as long as it needs to. */
void covey_destroy_records(covey_records* records);
/* `first_rows` may be null. Otherwise it takes the first row of each subject. */
int covey_count_records(const covey_records* records, int64_t* rows, int64_t* subjects, int64_t* first_rows);
/* A column, and null beyond the last. Its `numbers` have NaN where a cell is empty or holds text. `texts` is
 * null if none does, and else has the empty text for the other cells. It lives as long as the records. */
const covey_record_column* covey_record_column_at(const covey_records* records, int index);
/* Gives a plan its records. `keys` are the other keys of a deck's [records], as in
 * "{ doses = { 1 = 'gut' } }". Sample i is then of subject i modulo their number, and its value at that
 * subject's third row is an output such as `x@row3`. */
int covey_use_records(covey_plan* plan, const covey_records* records, const char* keys);

/* Gives a state's start, a parameter, `t0`, `t_end` or `steps`. The array is never written. */
int covey_input(covey_plan* plan, const char* name, const void* data, int64_t length, int type, int device);
/* The same, with one number for all samples. An array's name gives it to each element. */
int covey_constant(covey_plan* plan, const char* name, double value);
/* Asks for a state's end, `t`, `steps`, `status`, `rejected`, `stop`, a saved state, a sensitivity, a
 * parameter, or a column such as `max(C)` or `count(dose)`. A state's output may be its input. */
int covey_output(covey_plan* plan, const char* name, void* data, int64_t length, int type, int device);
/* Forgets all inputs, constants and outputs. */
int covey_unbind(covey_plan* plan);

/* Integrates `samples` samples, which is the length of every array, and returns when they are done. Each of
 * the last three arguments may be null. */
int covey_run(covey_plan* plan, int64_t samples, covey_progress progress, void* context,
              covey_report* report);
/* The same for each sample's gradient of a sum of weights times results. A weight is an input such as
 * `weight(x)` or `weight(C@0.5)`, or else 0. With an input such as `data(C@0.5)`, the term is the weight, or
 * else 1, times the squared distance from that; NaN marks a missing one. The outputs are such as
 * `gradient(x)` and `gradient(c)`, and `loss`, `steps` and `status`. */
int covey_run_gradient(covey_plan* plan, int64_t samples, covey_progress progress, void* context,
                       covey_report* report);
/* The plan's method. Until `solver.method` is set, it is the default for the other keys as they stand. */
int covey_method(const covey_plan* plan, const char** name);
/* Fails, as covey_run_gradient would, if the plan has no gradient. */
int covey_check_gradient(const covey_plan* plan);
/* These six are of the plan's last complete run. The first gives a reason to doubt its results, or null
 * beyond the last; that is valid until the next run. */
const char* covey_last_warning(const covey_plan* plan, int index);
int covey_last_accuracy(const covey_plan* plan, covey_accuracy* accuracy);
/* How many of the samples that were picked the check's budget had no room for. */
int covey_last_unchecked(const covey_plan* plan, int64_t* samples);
/* How many sparse factorisations had unsafe pivots, and took the slow way. */
int covey_last_lu_fallbacks(const covey_plan* plan, int64_t* count);
int covey_last_shape(const covey_plan* plan, covey_shape* shape);
int covey_last_model_code(const covey_plan* plan, covey_model_code* code);

/* Takes the cells of `u` from t to t + dt, in place, and keeps each one's step size for the next call. `p`
 * has the parameters of each cell, or with one axis those of all; if it is null they are those of
 * covey_constant. `mask` and `report` may be null. It gives COVEY_CELLS_FAILED if some cells keep their
 * starting states. */
int covey_advance(covey_plan* plan, const covey_array* u, const covey_array* p, double t, double dt,
                  const covey_array* mask, covey_advance_report* report);
/* Lets covey_advance move cells among the ranks of a communicator, as MPI_Comm_c2f gives it. This call,
 * covey_advance and a first covey_set_step_sizes are then collective, and every rank must make the same calls
 * of covey_set between them. */
int covey_set_communicator(covey_plan* plan, int fortran_handle);
/* The cells of the last covey_advance or covey_set_step_sizes. The four after it copy one value for each, on
 * the host, with the last axis of cells fastest. */
int covey_cell_count(const covey_plan* plan, int64_t* cells);
int covey_get_statuses(covey_plan* plan, uint8_t* statuses, int64_t cells);
/* Without a tolerance, each cell's estimate of its error, and else NaN. */
int covey_get_global_errors(covey_plan* plan, double* errors, int64_t cells);
/* A restart that sets these again goes on to the same bits. */
int covey_get_step_sizes(covey_plan* plan, double* sizes, int64_t cells);
int covey_set_step_sizes(covey_plan* plan, const double* sizes, int64_t cells);

/* A text that a function below gives in *json is valid until this thread's next call of such a function.
 * docs/guide/c.md lists its fields. */

/* Checks the keys and the inputs together, and describes the run that they make. */
int covey_describe(covey_plan* plan, const char** json);
/* Runs the plan as the command runs a deck, in batches, and gives its report. The plan must have no inputs,
 * and its outputs must be on the host. `progress` is told the share that is done, in millionths. If it
 * interrupts the run, the checkpoint is saved first. `files`, `progress` and `json` may be null. */
int covey_run_deck(covey_plan* plan, const covey_files* files, covey_progress progress, void* context,
                   const char** json);
/* The last covey_run_deck's report in parts, for a run with so many columns that the whole is too large. The
 * first leaves `statistics` empty. The second gives one column's entry, or for a null column an object with
 * that field. */
int covey_last_report(covey_plan* plan, const char** json);
int covey_last_statistics(covey_plan* plan, const char* column, const char** json);
/* The statistics and the checksum of results on the host, whose first sample has the index `first`. */
int covey_summarize(const covey_column* columns, int count, int64_t first, int64_t samples,
                    const char** json);
/* Their checksum alone. */
int covey_checksum(const covey_column* columns, int count, int64_t first, int64_t samples,
                   uint64_t* checksum);

/* Two small kernels on floats, of any length and alignment. `device` is where the arrays lie. */

/* y = a * x + y, with one rounding. x is y, or does not overlap it. */
int covey_saxpy(int64_t length, float a, const float* x, float* y, int device);
/* `count` products of a 4x4 matrix, stored row by row, and a vector. `products` may be `vectors`. */
int covey_matvec4(int64_t count, const float* matrices, const float* vectors, float* products, int device);

#ifdef __cplusplus
}
#endif

#endif
