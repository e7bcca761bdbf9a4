# rxode2: the model of inputs/dosing.toml on a table of records. Usage: Rscript rxode2_records.R TABLE RTOL THREADS
# Prints the seconds of a call, after a short first one, and C at the observations.
suppressMessages(library(rxode2))
arguments <- commandArgs(trailingOnly = TRUE)
rtol <- as.numeric(arguments[2])
records <- data.table::fread(arguments[1], data.table = FALSE)
subjects <- unique(records[c("ID", "CL", "V")])
records <- records[c("ID", "TIME", "EVID", "AMT", "CMT")]

model <- suppressMessages(rxode2({
  C <- centr / V
  d/dt(depot) <- -0.3 * depot
  d/dt(centr) <- 0.3 * depot - CL * C - 10 * C + 10 * peri / 300
  d/dt(peri) <- 10 * C - 10 * peri / 300
  d/dt(eff) <- 0.2 - 0.2 * (1 - C / (8 + C)) * eff
  eff(0) <- 1
}))
solve <- function(subjects, records) {
  rxSolve(model, subjects, records, method = "liblsoda", rtol = rtol, atol = rtol / 1000,
          cores = as.integer(arguments[3]), returnType = "data.frame")
}

invisible(solve(subjects[1:2, ], records[records$ID <= 2, ]))
seconds <- system.time(results <- solve(subjects, records))[["elapsed"]]
cat(sprintf("%.17g", c(seconds, results$C)), sep = "\n")
