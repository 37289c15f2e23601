# Called by tree_peers.py: Rscript tree_peers.R LIBRARY FILE ROWS TRAINING_ROWS [CATEGORICAL...]
# Prints the fit's CPU seconds, the leaves and the held-out accuracy.
args <- commandArgs(TRUE)
cells <- readBin(args[2], "double", file.size(args[2]) / 8, endian = "little")
cells[is.nan(cells)] <- NA
X <- as.data.frame(matrix(cells, nrow = as.integer(args[3])))
y <- factor(X[[ncol(X)]])
X <- X[-ncol(X)]
train <- seq_len(as.integer(args[4]))
for (j in as.integer(args[-(1:4)])) {
  # With three classes or more, rpart tries every subset of a factor's levels.
  wide <- args[1] == "rpart" && nlevels(y) > 2 && length(unique(X[[j]])) > 14
  if (!wide) X[[j]] <- factor(X[[j]])
}
seen <- X[train, ]

if (args[1] == "rpart") {
  seen$y <- y[train]
  time <- system.time(fit <- rpart::rpart(y ~ ., seen, parms = list(split = "information"),
    cp = 0, minbucket = 2, minsplit = 4, xval = 0, maxcompete = 0, maxsurrogate = 0))
  leaves <- sum(fit$frame$var == "<leaf>")
} else {
  control <- C50::C5.0Control(noGlobalPruning = TRUE, CF = 1, minCases = 2, earlyStopping = FALSE)
  time <- system.time(fit <- C50::C5.0(seen, y[train], control = control))
  leaves <- fit$size
}
cat(time[[1]] + time[[2]], leaves, mean(predict(fit, X[-train, ], type = "class") == y[-train]), "\n")
