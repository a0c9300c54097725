# Writes the data behind the published cases into the working directory, from MASS 7.3-66: Rscript make.R

# `epil` (Thall and Vail 1990), with a row for the baseline. Three counts differ from geepack's copy.
visits <- with(MASS::epil, data.frame(subject, visit = period, trt, post = 1, weeks = 2, seizures = y))
baseline <- with(MASS::epil, data.frame(subject, visit = 0, trt, post = 0, weeks = 8, seizures = base))
epil <- rbind(unique(baseline), visits)
write.csv(epil[order(epil$subject, epil$visit), ], "epil.csv", row.names = FALSE, quote = FALSE)

# `ships` (McCullagh and Nelder 1983), whole: six of its rows have no exposure.
write.csv(MASS::ships, "ships.csv", row.names = FALSE, quote = FALSE)
