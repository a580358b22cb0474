# Writes scam_reference.csv: Kornak's two stages as R's scam and mgcv fit them to the synthetic
# example. From this folder:
#   cognorm demo && Rscript scam_reference.R cognorm-demo/controls.csv
suppressMessages({library(scam); library(mgcv)})
all <- read.csv(commandArgs(TRUE)[1])

stages <- function(case, column, rises, sd_bs, weighted, education_bs = NA, hetero = FALSE, outlier = Inf) {
  d <- with(all, data.frame(age = pmin(pmax(NACCAGE, 40), 91), education = pmin(pmax(EDUC, 10), 21),
                            sex = SEX, score = all[[column]]))
  d <- d[d$score <= ifelse(rises, 300, 77), ]
  schooling <- if (is.na(education_bs)) "education" else sprintf("s(education, bs = '%s')", education_bs)
  model <- as.formula(sprintf("score ~ s(age, bs = '%s') + %s + sex", ifelse(rises, "mpi", "mpd"), schooling))
  fit <- scam(model, data = d)
  if (is.finite(outlier)) {
    d <- d[abs(d$score - fitted(fit)) <= outlier * sqrt(fit$sig2), ]
    fit <- scam(model, data = d)
  }
  if (hetero) {
    d$w <- 1 / fitted(lm(abs(d$score - fitted(fit)) ~ d$age))^2
    d$w <- d$w / mean(d$w)
    fit <- scam(model, data = d, weights = w)
  }
  residual <- d$score - fitted(fit)
  windows <- data.frame(age = 40:91)
  windows$sd <- sapply(40:91, function(a) sd(residual[abs(d$age - a) <= 5]))
  windows$n <- if (weighted) sapply(40:91, function(a) sum(abs(d$age - a) <= 5)) else 1
  spread <- if (sd_bs == "free") gam(sd ~ s(age), data = windows, weights = n) else
    scam(sd ~ s(age, bs = sd_bs), data = windows, weights = n)
  grid <- expand.grid(age = seq(40, 91, 3), education = c(12, 20), sex = 1)
  r2 <- 1 - (sum(residual^2) / (nrow(d) - sum(fit$edf))) / var(d$score)
  data.frame(case, grid, mean = round(predict(fit, grid), 4), sd = round(predict(spread, grid), 4),
             r2_additive = round(r2, 5), r2_sd = round(summary(spread)$r.sq, 4))
}

write.csv(rbind(
  stages("weighted", "TRAILB", TRUE, "mpi", TRUE),
  stages("unweighted", "MOCATOTS", FALSE, "mpi", FALSE),
  stages("free_sd", "ANIMALS", FALSE, "free", TRUE),
  stages("falling_sd", "VEG", FALSE, "mpd", FALSE),
  stages("monotone_education", "TRAILB", TRUE, "mpi", FALSE, education_bs = "mpd"),
  stages("linear_first_sd", "TRAILA", TRUE, "mpi", FALSE, hetero = TRUE),
  stages("outliers", "TRAILA", TRUE, "mpi", FALSE, outlier = 4)
), "scam_reference.csv", row.names = FALSE, quote = FALSE)
