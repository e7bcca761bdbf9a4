# rxode2: the study of inputs/dosing.toml. Usage: Rscript rxode2_dosing.R METHOD RTOL THREADS, with each subject's
# CL and V as input. Prints the seconds of the second of two calls, and the first subjects' C and eff by the hour.
suppressMessages(library(rxode2))
arguments <- commandArgs(trailingOnly = TRUE)
rtol <- as.numeric(arguments[2])
subjects <- as.data.frame(matrix(scan("stdin", quiet = TRUE), ncol = 2, byrow = TRUE, dimnames = list(NULL, c("CL", "V"))))

model <- suppressMessages(rxode2({
  C <- centr / V
  d/dt(depot) <- -0.3 * depot
  d/dt(centr) <- 0.3 * depot - CL * C - 10 * C + 10 * peri / 300
  d/dt(peri) <- 10 * C - 10 * peri / 300
  d/dt(eff) <- 0.2 - 0.2 * (1 - C / (8 + C)) * eff
  eff(0) <- 1
}))
schedule <- eventTable()
schedule$add.dosing(dose = 10000, nbr.doses = 10, dosing.interval = 12)
schedule$add.dosing(dose = 20000, nbr.doses = 5, start.time = 120, dosing.interval = 24)
schedule$add.sampling(0:240)
solve <- function() {
  rxSolve(model, subjects, schedule, method = arguments[1], rtol = rtol, atol = rtol / 1000,
          cores = as.integer(arguments[3]), returnType = "data.frame")
}

results <- solve()
seconds <- system.time(results <- solve())[["elapsed"]]
checked <- head(results, 100 * 241)
cat(sprintf("%.17g", c(seconds, checked$C, checked$eff)), sep = "\n")
