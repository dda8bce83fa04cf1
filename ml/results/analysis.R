# Mixed models of responses.csv, with crossed random effects for annotators and items.
# This script was exported by secondguess, and needs only R and the package lme4.
#
#   Rscript analysis.R [path/to/responses.csv]
#
# By default it reads the responses.csv beside it. It prints each model, and writes
# lme4_comparisons.csv beside the answers. After source("analysis.R"), the fitted models are in
# `results$models`, and the table is `results$comparisons`.
#
# The p-values are Wald z tests, which are too small where there are few annotators or items.
# The random slopes have one variance for all conditions, which flatters the noisiest of them.

# Settings -----------------------------------------------------------------------------------

# Each primary test is c(question, metric, a, b), for b minus a. Holm's correction covers those of
# a question. With none, it covers all the pairs of a question and metric.
primary <- list()
# These columns hold ratings of items, and each gets a linear model.
ratings <- character()
# These conditions come first, and any others follow by name.
condition_order <- character()
is_simulated <- FALSE
has_looks <- FALSE
# With FALSE, the models have only random intercepts, which tends to overstate the evidence.
random_slopes <- TRUE

# Reading and writing ------------------------------------------------------------------------

# A spreadsheet would run such a text as a formula, so the CSV files have an apostrophe before it.
FORMULA <- "'*[\\s\\p{Z}]*[=+@-]"

responses_path <- function() {
  sourced <- unlist(lapply(sys.frames(), function(frame) {
    if (is.character(frame$ofile)) {
      # source(chdir = TRUE) has already moved to the script's folder.
      if (isTRUE(frame$chdir)) basename(frame$ofile) else frame$ofile
    }
  }))
  arguments <- commandArgs(trailingOnly = TRUE)
  if (!length(sourced) && length(arguments)) return(arguments[1])
  # Rscript passes its file's name with "~+~" for each space.
  run <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  script <- c(rev(sourced), gsub("~+~", " ", run, fixed = TRUE), ".")[1]
  file.path(dirname(script), "responses.csv")
}

# Every column is read as text, so that labels such as NA, T and 01 keep their spelling.
read_responses <- function(path) {
  if (!file.exists(path)) stop("There is no file ", path, ".", call. = FALSE)
  rows <- read.csv(path, colClasses = "character", na.strings = character(),
                   check.names = FALSE, encoding = "UTF-8")
  unescape <- function(text) sub(paste0("^'(?=", FORMULA, ")"), "", text, perl = TRUE)
  names(rows) <- unescape(sub("^\ufeff", "", names(rows)))
  rows[] <- lapply(rows, unescape)
  missing <- setdiff(c("annotator", "item", "question", "condition", "answer"), names(rows))
  if (length(missing)) {
    stop(path, " has no column ", paste(missing, collapse = " or "), ".", call. = FALSE)
  }
  optional <- c("model_output", "gold", "phase", "left", "right", "excluded", "abstained",
                "simulated")
  for (name in setdiff(optional, names(rows))) rows[[name]] <- character(nrow(rows))
  rows
}

is_true <- function(text) tolower(text) == "true"

# write.csv would garble names that the locale cannot spell, so this writes UTF-8 bytes.
write_table <- function(table, path) {
  cells <- lapply(table, function(column) {
    if (!is.character(column)) return(ifelse(is.na(column), "", tolower(as.character(column))))
    is_formula <- grepl(paste0("^", FORMULA), column, perl = TRUE) &
      !grepl("^[+-]?[0-9]+([.][0-9]*)?$", column)
    sprintf('"%s%s"', ifelse(is_formula, "'", ""), gsub('"', '""', column, fixed = TRUE))
  })
  lines <- c(paste(names(table), collapse = ","), do.call(paste, c(cells, sep = ",")))
  writeLines(enc2utf8(lines), path, useBytes = TRUE)
}

say <- function(...) cat(..., "\n", sep = "")

# Fitting ------------------------------------------------------------------------------------

# Returns one integer for each combination of the columns' values.
group_codes <- function(data, columns) {
  codes <- lapply(data[columns], function(values) match(values, unique(values)))
  keys <- do.call(paste, unname(codes))
  match(keys, unique(keys))
}

# Returns the random effects that the design can identify. A slope is in compound-symmetric form:
# (1 | item) + (1 | item:condition) gives each item its own effect of each condition.
random_terms <- function(data, factors) {
  slopes <- if (random_slopes) unique(c(as.list(factors), list(factors)))
  candidates <- c(
    list("annotator", "item"),
    lapply(slopes, function(slope) c("annotator", slope)),
    lapply(slopes, function(slope) c("item", slope))
  )
  # A term is redundant if it groups the answers as another does, or puts each in its own group.
  seen <- list(seq_len(nrow(data)))
  terms <- character()
  for (columns in candidates) {
    codes <- group_codes(data, columns)
    if (!any(vapply(seen, identical, TRUE, codes))) {
      seen <- c(seen, list(codes))
      terms <- c(terms, sprintf("(1 | %s)", paste(columns, collapse = ":")))
    }
  }
  terms
}

# Fits and prints a model of `outcome`. Returns NULL, saying why, if it cannot be fitted.
fit_model <- function(data, factors, is_binary) {
  terms <- random_terms(data, factors)
  if (!length(terms)) {
    say("No annotator or item has several answers, so there is no mixed model to fit.")
    return(NULL)
  }
  fixed <- if (length(factors)) paste(factors, collapse = " * ") else "1"
  formula <- reformulate(c(fixed, terms), "outcome")
  for (name in c("annotator", "item")) data[[name]] <- factor(group_codes(data, name))
  # The summary repeats lme4's messages, and the table has them as `singular` and `converged`.
  quietly <- function(value) suppressMessages(suppressWarnings(value))
  tryCatch({
    model <- quietly(if (is_binary) {
      lme4::glmer(formula, data, binomial, control = lme4::glmerControl(optimizer = "bobyqa"))
    } else {
      lme4::lmer(formula, data, control = lme4::lmerControl(optimizer = "bobyqa"))
    })
    print(summary(model), correlation = FALSE)
    model
  }, error = function(error) {
    say("lme4 could not fit the model: ", conditionMessage(error))
    NULL
  })
}

has_converged <- function(model) {
  convergence <- model@optinfo$conv
  convergence$opt == 0 && all(grepl("singular) fit", convergence$lme4$messages, fixed = TRUE))
}

# Returns the mean outcome over the population of annotators and items, for each linear predictor.
population_mean <- function(model, predictors) {
  if (!lme4::isGLMM(model)) return(predictors)
  deviation <- sqrt(sum(unlist(lme4::VarCorr(model))))
  random_effects <- qnorm(ppoints(10000), sd = deviation)
  vapply(predictors, function(predictor) mean(plogis(predictor + random_effects)), 0)
}

# Comparing ----------------------------------------------------------------------------------

in_order <- function(conditions) {
  conditions <- unique(conditions)
  place <- match(conditions, condition_order)
  place[is.na(place)] <- match(tolower(conditions), condition_order)[is.na(place)]
  conditions[order(place, conditions, method = "radix")]
}

# Returns a row for each pair of conditions, with no figures yet.
untested_pairs <- function(question, metric, effect, conditions) {
  is_primary <- function(pair) any(vapply(primary, identical, TRUE, c(question, metric, pair)))
  pairs <- if (length(conditions) > 1) combn(conditions, 2, simplify = FALSE) else list()
  pairs <- lapply(pairs, function(pair) if (is_primary(rev(pair))) rev(pair) else pair)
  each <- function(value) rep(value, length(pairs))
  data.frame(
    question = each(question), metric = each(metric),
    a = vapply(pairs, `[`, "", 1), b = vapply(pairs, `[`, "", 2), effect = each(effect),
    estimate = each(NA_real_), se = each(NA_real_),
    mean_a = each(NA_real_), mean_b = each(NA_real_), difference = each(NA_real_),
    p = each(NA_real_), p_holm = each(NA_real_), primary = vapply(pairs, is_primary, TRUE),
    singular = each(NA), converged = each(NA), note = each(""), stringsAsFactors = FALSE
  )
}

# Fills in a pair's row with the Wald test of a contrast of the fixed effects.
with_test <- function(row, model, contrast, mean_a, mean_b) {
  row$estimate <- sum(contrast * lme4::fixef(model))
  row$se <- sqrt(drop(contrast %*% as.matrix(vcov(model)) %*% contrast))
  row$p <- 2 * pnorm(-abs(row$estimate / row$se))
  row[c("mean_a", "mean_b", "difference")] <- list(mean_a, mean_b, mean_b - mean_a)
  row[c("singular", "converged")] <- list(lme4::isSingular(model), has_converged(model))
  row
}

with_holm <- function(pairs) {
  family <- if (length(primary)) pairs$question else paste(pairs$question, pairs$metric)
  corrected <- which(pairs$primary | !length(primary))
  for (own in split(corrected, family[corrected])) {
    # A primary test counts even if it has no p-value here.
    named <- sum(vapply(primary, function(test) test[1] == pairs$question[own[1]], TRUE))
    pairs$p_holm[own] <- p.adjust(pairs$p[own], "holm", max(named, sum(!is.na(pairs$p[own]))))
  }
  pairs
}

is_constant <- function(values) length(unique(values)) < 2

# Returns why these answers cannot be modelled, or "" if they can.
obstacle <- function(data, is_binary) {
  if (is_constant(data$annotator) || is_constant(data$item)) {
    "it needs at least two people and two items"
  } else if (is_binary && any(tapply(data$outcome, data$phase, is_constant))) {
    "its outcome is constant, so its log-odds are infinite"
  } else {
    ""
  }
}

# Compares conditions on `data$outcome`. With answers from before and after, it compares changes.
compare_conditions <- function(data, question, metric, is_binary) {
  title <- paste0(question, ": ", metric)
  say("\n== ", title, " ==\n")
  has_phases <- any(data$phase == "before")
  if (has_phases) {
    trial <- group_codes(data, c("annotator", "item", "condition"))
    is_before <- data$phase == "before"
    data <- data[trial %in% intersect(trial[is_before], trial[!is_before]), ]
  }
  conditions <- in_order(data$condition)
  if (length(conditions) < 2) {
    say("Fewer than two conditions have answers, so there is nothing to compare.")
    return(NULL)
  }
  if (is_constant(data$outcome)) {
    say("The outcome is the same for every answer, so there is nothing to model.")
    return(NULL)
  }
  pairs <- untested_pairs(question, metric, if (has_phases) "change" else "score", conditions)
  for (condition in conditions) {
    reason <- obstacle(data[data$condition == condition, ], is_binary)
    if (nzchar(reason)) {
      note <- paste0("Condition ", condition, " is left out: ", reason, ".")
      say(note)
      pairs$note[pairs$a == condition | pairs$b == condition] <- note
      conditions <- setdiff(conditions, condition)
    }
  }
  if (length(conditions) < 2) return(list(comparisons = pairs))

  data <- data[data$condition %in% conditions, ]
  data$condition <- factor(data$condition, conditions)
  if (has_phases) data$phase <- factor(data$phase == "before", c(TRUE, FALSE), c("before", "after"))
  model <- fit_model(data, c("condition", if (has_phases) "phase"), is_binary)
  if (is.null(model)) return(list(comparisons = pairs))

  # A condition's score is one row of the design matrix, and its change is after minus before.
  design <- lme4::getME(model, "X")
  signs <- if (has_phases) c(-1, 1) else 1
  cells_of <- function(condition) {
    own <- which(data$condition == condition)
    first <- if (has_phases) own[match(c("before", "after"), data$phase[own])] else own[1]
    design[first, , drop = FALSE]
  }
  mean_of <- function(cells) sum(signs * population_mean(model, drop(cells %*% lme4::fixef(model))))
  for (i in which(pairs$note == "")) {
    a <- cells_of(pairs$a[i])
    b <- cells_of(pairs$b[i])
    pairs[i, ] <- with_test(pairs[i, ], model, drop(signs %*% (b - a)), mean_of(a), mean_of(b))
  }
  list(comparisons = pairs, models = setNames(list(model), title))
}

# Tests, for each pair that stood side by side, whether b wins half of the decided choices.
compare_win_rates <- function(choices, question) {
  pairs <- untested_pairs(question, "win_rate", "score", in_order(c(choices$left, choices$right)))
  models <- list()
  for (i in seq_len(nrow(pairs))) {
    pair <- c(pairs$a[i], pairs$b[i])
    title <- paste0(question, ": ", pair[2], " over ", pair[1])
    say("\n== ", title, " ==\n")
    own <- choices[choices$left %in% pair & choices$right %in% pair, ]
    data <- model_data(own, as.numeric(own$answer == pair[2]))
    reason <- obstacle(data, is_binary = TRUE)
    if (nzchar(reason)) {
      pairs$note[i] <- paste0("The pair is left out: ", reason, ".")
      say(pairs$note[i])
      next
    }
    model <- fit_model(data, character(), is_binary = TRUE)
    if (is.null(model)) next
    wins <- population_mean(model, lme4::fixef(model))
    pairs[i, ] <- with_test(pairs[i, ], model, 1, 1 - wins, wins)
    models <- c(models, setNames(list(model), title))
  }
  list(comparisons = pairs, models = models)
}

model_data <- function(rows, outcome) {
  data <- rows[c("annotator", "item", "condition", "phase")]
  data$outcome <- outcome
  data[!is.na(outcome), ]
}

compare_hits <- function(rows, question, metric, target) {
  hits <- ifelse(nzchar(rows$answer) & nzchar(target), as.numeric(rows$answer == target), NA)
  data <- model_data(rows, hits)
  if (nrow(data)) compare_conditions(data, question, metric, is_binary = TRUE)
}

compare_ratings <- function(name, rows, question) {
  rows <- rows[rows$phase != "before", ]
  data <- model_data(rows, suppressWarnings(as.numeric(rows[[name]])))
  if (!nrow(data)) return(NULL)
  if (all(tapply(data$outcome, group_codes(data, "annotator"), is_constant))) {
    say("\nNo person's rating of ", name, " varies between items, so it has no mixed model.")
    return(NULL)
  }
  compare_conditions(data, question, name, is_binary = FALSE)
}

analyse_question <- function(question, responses) {
  rows <- responses[responses$question == question, ]
  if (any(nzchar(rows$left))) return(list(compare_win_rates(rows, question)))
  c(
    list(
      compare_hits(rows, question, "replication", rows$model_output),
      compare_hits(rows, question, "accuracy", rows$gold)
    ),
    lapply(intersect(ratings, names(rows)), compare_ratings, rows, question)
  )
}

# Running ------------------------------------------------------------------------------------

print_comparisons <- function(comparisons) {
  say("\n== Comparisons, each b minus a ==\n")
  print(comparisons[setdiff(names(comparisons), c("mean_a", "mean_b", "note"))],
        digits = 3, row.names = FALSE)
  say("\n`estimate` and `se` are in log-odds, or in a rating's own units. `difference` is in")
  say("probability, or those units, averaged over the population of annotators and items.")
  say("A singular fit has a variance of zero. Do not rely on a fit that has not converged.")
  if (has_looks) say("The study had interim looks, and these p-values do not allow for them.")
}

analyse <- function(path) {
  if (!requireNamespace("lme4", quietly = TRUE)) {
    stop('This script needs lme4. Install it with install.packages("lme4").', call. = FALSE)
  }
  responses <- read_responses(path)
  is_simulated <- is_simulated || any(is_true(responses$simulated))
  mark_simulated <- function() if (is_simulated) say("Simulated answers, not people's.")
  mark_simulated()
  kept <- responses[!is_true(responses$excluded) & !is_true(responses$abstained), ]
  say("Using ", nrow(kept), " of ", nrow(responses), " answers, without exclusions or abstentions.")

  parts <- do.call(c, lapply(unique(kept$question), analyse_question, kept))
  tables <- lapply(parts, `[[`, "comparisons")
  comparisons <- do.call(rbind, c(list(untested_pairs("", "", "", character())), tables))
  comparisons <- with_holm(comparisons)
  comparisons$note[is.na(comparisons$p) & comparisons$note == ""] <- "lme4 gave no test."
  if (is_simulated) comparisons$simulated <- rep(TRUE, nrow(comparisons))
  if (nrow(comparisons)) {
    print_comparisons(comparisons)
  } else {
    say(if (nrow(kept)) "\nNo conditions could be compared." else "There are no answers to model.")
  }
  output <- file.path(dirname(path), "lme4_comparisons.csv")
  write_table(comparisons, output)
  say("\nWrote ", output, ".")
  mark_simulated()
  list(comparisons = comparisons, models = do.call(c, lapply(parts, `[[`, "models")))
}

results <- analyse(responses_path())
