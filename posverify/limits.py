"""The limits that a user can run into. The tables of docs/limits.md are made from this file.

How a search spends its effort within them, in rounds, batches and tries, is set beside that search.
"""

# Sizes that are refused

#: Bytes in a graph or network, after unpacking.
GRAPH_BYTES = 64 * 2**20
#: Nodes of a graph.
GRAPH_NODES = 100_000
#: Edges of a graph, as drawn or with the latent nodes projected away.
GRAPH_EDGES = 1_000_000
#: Nested braces in a graph.
GRAPH_NESTING = 100
#: Characters in a formula, condition or query.
TEXT_LENGTH = 20_000_000
#: Nesting of a formula or condition.
TEXT_NESTING = 20_000
#: Nesting of a condition that goes to a solver, which recurses on the machine's stack.
SOLVER_NESTING = 2_000
#: Digits in a number.
DIGITS = 100_000
#: Values of a variable.
DOMAIN_VALUES = 100_000
#: Characters in a rule, or in a model's equation.
EXPRESSION_LENGTH = 10_000
#: Nesting of a rule or an equation.
EXPRESSION_NESTING = 200
#: Settings of the variables that a rule or an equation reads.
SETTINGS_READ = 1_000_000
#: Mentions of variables in a derivation. An adjustment has no such limit.
DERIVATION_MENTIONS = 4_000_000
#: Cells of a query in `check`.
QUERY_CELLS = 10_000
#: Cells of a query in `check`, when only means are asked for.
QUERY_CELLS_FOR_MEANS = 500_000
#: With no data, cells of the treatments, their descendants and the variables named.
DECLARED_CELLS = 2**18
#: Bytes in a line of a table.
LINE_BYTES = 2 * 2**20
#: Rows at the top of a table that are searched for the header.
TITLE_ROWS = 200
#: Lines of comments, or of nothing but spaces, among a table's rows.
REMARK_LINES = 10_000
#: Cut points of a column.
CUT_POINTS = 1000
#: Bits in the common denominator of the weights.
WEIGHT_BITS = 20_000
#: Rows, once those after an absorbing event are split among the treatments' values.
SPLIT_ROWS = 20_000_000
#: Resamples in a bootstrap.
RESAMPLES = 100_000
#: Bytes in a derivation file.
DERIVATION_BYTES = 64 * 2**20
#: Bytes in a claim file.
CLAIM_FILE_BYTES = 16 * 2**20
#: Depth of names that refer to names in a claim file.
CLAIM_NESTING = 100
#: Random models for one claim.
CLAIM_MODELS = 100_000
#: Entries in one of a claim's random models.
CLAIM_MODEL_ENTRIES = 100_000
#: Bytes in a certificate or proof.
PROOF_BYTES = 256 * 2**20
#: Nodes in a census.
CENSUS_NODES = 6
#: Nodes in a census with no `sample`. On six there are about 300 million graphs.
COMPLETE_CENSUS_NODES = 5
#: Graphs sampled in a census.
CENSUS_SAMPLE = 100_000
#: Supports of one graph in a census.
CENSUS_SUPPORTS = 1_000_000
#: Nodes of a graph that a Hypothesis strategy draws.
STRATEGY_NODES = 20
#: Values of a variable that a strategy draws.
STRATEGY_VALUES = 8
#: Depth of a formula or condition that a strategy draws.
STRATEGY_NESTING = 6
#: Cells of a model that the test kit judges.
JUDGED_MODEL_CELLS = 100_000

# Effort at which a search gives up

#: Maximal cliques of bidirected edges, besides one for each such edge.
CLIQUES = 10_000
#: Cells of a declared support, for the kernel to check a derivation on it cell by cell.
RANDOM_WEIGHTS = 20_000
#: Cells of one factor, in exact inference on a model.
EXACT_FACTOR_CELLS = 3_000_000
#: Steps in checking one model, which keeps its memory near a gigabyte.
INFERENCE_STEPS = 200_000_000
#: Entries in the table of one node of a network.
NETWORK_ENTRIES = 2_000_000
#: Cells of one factor, in variable elimination on a network.
NETWORK_FACTOR_CELLS = 20_000_000
#: Terms of a sum that are undefined unless a later factor is zero, and so must be listed.
UNDEFINED_TERMS = 1_000_000
#: Steps of an encoding at given sizes, which is about 17 binary variables.
ENCODING_STEPS = 3_000_000
#: Steps of such an encoding with a threshold on a product or a quotient of sums.
NONLINEAR_ENCODING_STEPS = 2_000
#: Mentions of variables and edges in an encoding for all domain sizes.
FIRST_ORDER_MENTIONS = 300_000
#: Cells of all the c-factors in an encoding.
ENCODED_FACTOR_CELLS = 6_000
#: Cells of a witness, which is found at three values and widened to the stated domains.
WITNESS_CELLS = 100_000
#: Parts of an inequality in `compare`, once its quantifiers and sums are written out.
INEQUALITY_PARTS = 20_000
#: Terms of a formula with `+`, `-` or brackets, once `audit` has multiplied it out.
EXPANDED_TERMS = 2_000
#: Parameters in the polynomial proof of `audit`.
POLYNOMIAL_PARAMETERS = 200
#: Terms of a polynomial in that proof.
POLYNOMIAL_TERMS = 20_000
#: Products of terms in that proof.
POLYNOMIAL_PRODUCTS = 2_000_000
#: Patterns of equal values in that proof.
POLYNOMIAL_PATTERNS = 1_000
#: Supports that `counterexample` tries.
SUPPORTS_TRIED = 300
#: Terms that a formula's sums hold at once, on a table.
FORMULA_TERMS = 1_000_000
#: The same beside an adjustment. A longer formula is hardly ever defined where that is not.
SPARE_FORMULA_TERMS = 10_000
#: Terms of an effect that is judged cell by cell.
EFFECT_TERMS = 50_000
#: Subsets of a district whose c-factors are kept.
DISTRICT_SUBSETS = 600
#: Variables of one c-factor.
C_FACTOR_VARIABLES = 30
#: Cells of one c-factor. All together may have eight times as many.
C_FACTOR_CELLS = 50_000
#: Terms of the effect of a rule, where they are listed one by one.
RULE_TERMS = 4096
#: Terms of the effect of a rule, where each is judged as an effect of its own.
JUDGED_RULE_TERMS = 256
#: Those terms times the distinct rows of the table, when all must be judged.
JUDGED_RULE_ROWS = 200_000
#: Literals in the search for a pair's pattern of zeros.
PATTERN_LITERALS = 3_000_000
#: Entries of a linear system in the search for a pair.
LINEAR_SYSTEM_ENTRIES = 400_000
#: Open cells that get linear programs. A larger query keeps the bounds of its formulas.
BOUNDED_CELLS = 256
#: Those cells times the distinct rows of the table, where they are more than 32.
BOUNDED_CELL_ROWS = 100_000
#: Probabilities of a table or a network that the linear programs take in.
PROGRAM_CHANCES = 60_000
#: Terms of one effect, written out as the objective of a program.
PROGRAM_TERMS = 150_000
#: Steps in building a district's diagram of response types, besides a share for each event.
PROGRAM_STEPS = 500_000
#: Constraints in a program that joins several districts.
JOINT_CONSTRAINTS = 20_000
#: Sizes of all the programs that are solved for one query, added up.
PROGRAM_ARCS = 2_000_000
#: Rows of a model that reaches an end of the bounds.
END_MODEL_ROWS = 60_000
#: Rows of all such models for one query.
ALL_END_MODEL_ROWS = 1_000_000
#: Minimal adjustment sets that are tried on a table.
ADJUSTMENT_SETS = 64
#: Settings of a formula's extra variables, such as the napkin's R, that are tried on a table.
EXTRA_SETTINGS = 64
#: Entries that a network's observations leave free, where the effect is expanded in them.
FREE_ENTRIES = 500
#: Terms of that expansion.
FREE_MONOMIALS = 50_000
#: Depth of a district's diagram of response types.
PROGRAM_DEPTH = 200
#: Literals in the search for a pair that only covers a sample's rows.
COVERING_LITERALS = 50_000
#: Rows of a mechanism in a pair for a table with many columns.
WIDENED_ROWS = 200_000
#: Megabytes that Z3 may use.
SOLVER_MEGABYTES = 2_048
#: Settings of the treatments and conditions for which models are fitted.
MODELLED_ARMS = 64
#: Values of coded covariates, such as hospitals, that get a term of their own in a model.
LEVEL_TERMS = 600
#: Entries in one step of differentiating a formula for its interval.
GRADIENT_ENTRIES = 5_000_000
#: Settings of the treatments and conditions that are not identifiable, for `instead` to be given.
REMEDIED_ARMS = 32
#: Distinct rows of a table on which other questions are tried.
REMEDIED_ROWS = 20_000
#: Cells of a question that is offered instead.
REMEDIED_CELLS = 500
#: Exceptions in a rule that is offered instead, and values that such a question lists.
RULE_EXCEPTIONS = 12
#: Distinct rows on which `needs` is worked out, for a formula that is no adjustment.
RECRUITING_ROWS = 5_000
#: Cells that `needs` may list for such a formula.
RECRUITED_CELLS = 64

# Sizes at which the reading or the output changes

#: Different whole numbers, past which a column with no declared values is continuous.
WHOLE_NUMBER_LEVELS = 40
#: Different whole numbers that still serve as strata, where no model could use them.
CODED_STRATA = 5_000
#: Different decimals, past which such a column is continuous.
DECIMAL_LEVELS = 20
#: Different words, past which such a column is taken for free text.
WORD_LEVELS = 1000
#: Nodes of a formula, past which a bound variable that hides another gets no prime.
PRIMED_NODES = 150
#: Mentions of variables, past which IDENTIFY's factors are conditioned as in `auto`.
PREDECESSOR_MENTIONS = 1_000_000
#: Characters of a formula of `check`, past which only the JSON has it, and it has no condition.
SHOWN_FORMULA_LENGTH = 600
#: Characters of such a formula's condition, past which it is left out.
SHOWN_CONDITION_LENGTH = 300
#: Bytes of JSON, past which a repeated pair or list of strata becomes `same_as`.
FULL_JSON_BYTES = 10**6
#: Characters of a formula, past which repeated subterms are named with `let`.
UNSHARED_TEXT_LENGTH = 100_000
