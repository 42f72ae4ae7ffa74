//===- SolverTest.cpp - Tests of the solver and its verifier --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Recompute/Solver.h"
#include "Problems.h"
#include "Recompute/Verifier.h"

#include <cmath>
#include <gmock/gmock.h>

using namespace devmem::recompute;

static Cost getCost(const Problem &problem, const Schedule &schedule) {
  auto verdict = verify(problem, schedule);
  if (const auto *fault = std::get_if<std::string>(&verdict)) {
    ADD_FAILURE() << *fault;
    return {};
  }
  return std::get<Cost>(verdict);
}

static Goal makeGoal(int64_t peakBytes, double extraIterations) {
  Goal goal;
  goal.peakBytes = peakBytes;
  goal.extraIterations = extraIterations;
  goal.steps = 10'000;
  return goal;
}

/// Value 0 is read early and late, and a large one is live in between.
static Problem makeDetour() {
  Problem problem{{100, 1, 100, 1}, std::vector<Task>(5)};
  for (unsigned task = 0; task < 4; ++task) {
    problem.tasks[task].outputs = {task};
    problem.tasks[task].iterations = 10;
    problem.tasks[task + 1].inputs = {task};
  }
  problem.tasks[4].inputs.push_back(0);
  problem.tasks[4].isRepeatable = false;
  return problem;
}

TEST(Solver, RepeatsWhatIsNeededLate) {
  Solution solution = solve(makeDetour(), makeGoal(0, 10));
  EXPECT_EQ(solution.schedule, (Schedule{0, 1, 2, 3, 0, 4}));
  EXPECT_EQ(solution.cost.peakBytes, 101);
}

TEST(Solver, KeepsToItsAllowance) {
  EXPECT_EQ(solve(makeDetour(), makeGoal(0, 9)).cost.peakBytes, 201);
}

TEST(Solver, LeavesWhatFits) {
  EXPECT_EQ(solve(makeDetour(), makeGoal(201, INFINITY)).schedule,
            (Schedule{0, 1, 2, 3, 4}));
}

TEST(Solver, DoesNotRepeatPastAWriter) {
  Problem problem = makeDetour();
  problem.tasks[2].isRepeatable = false;
  problem.tasks[0].successors = {2};
  EXPECT_EQ(solve(problem, makeGoal(0, INFINITY)).cost.peakBytes, 201);
}

TEST(Verifier, RefusesEachBrokenRule) {
  Problem problem = makeDetour();
  auto isRefused = [&](const Schedule &schedule) {
    return std::holds_alternative<std::string>(verify(problem, schedule));
  };
  EXPECT_FALSE(isRefused({0, 1, 2, 3, 0, 4}));
  EXPECT_TRUE(isRefused({1, 0, 2, 3, 4}));
  EXPECT_TRUE(isRefused({0, 1, 2, 3}));
  EXPECT_TRUE(isRefused({0, 1, 2, 3, 4, 4}));
  EXPECT_TRUE(isRefused({0, 1, 2, 3, 5, 4}));
  problem.tasks[2].isRepeatable = false;
  problem.tasks[0].successors = {2};
  EXPECT_TRUE(isRefused({0, 1, 2, 3, 0, 4}));
  problem.tasks[0].successors = {};
  problem.tasks[3].inputs = {};
  problem.tasks[3].predecessors = {2};
  EXPECT_FALSE(isRefused({0, 1, 2, 3, 4}));
  EXPECT_TRUE(isRefused({0, 1, 3, 2, 4}));
}

TEST(Solver, AgreesWithTheVerifier) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = seed % 3 ? makeRandomProblem(2 + seed, seed)
                               : makeTrainingProblem(10 + seed, seed);
    Cost plain = getCost(problem, getPlainSchedule(problem));
    double extra = plain.iterations * (seed % 4) / 10;
    Goal goal = makeGoal(plain.peakBytes * (seed % 5) / 5, extra);
    Solution solution = solve(problem, goal);
    Cost cost = getCost(problem, solution.schedule);
    EXPECT_EQ(cost.peakBytes, solution.cost.peakBytes);
    EXPECT_LE(cost.peakBytes, plain.peakBytes);
    EXPECT_LE(cost.iterations, plain.iterations + extra);
    if (seed % 10 == 0) {
      EXPECT_EQ(solve(problem, goal).schedule, solution.schedule);
    }
  }
}

/// Tries every schedule that begins with `schedule` and has at most `length`
/// runs, and asks only the verifier.
static int64_t tryAll(const Problem &problem, double maxIterations,
                      size_t length, Schedule &schedule) {
  int64_t least = INT64_MAX;
  auto verdict = verify(problem, schedule);
  if (auto *cost = std::get_if<Cost>(&verdict);
      cost && cost->iterations <= maxIterations)
    least = cost->peakBytes;
  for (unsigned task = 0;
       task < problem.tasks.size() && schedule.size() < length; ++task) {
    auto isMade = [&](unsigned value) {
      return std::any_of(schedule.begin(), schedule.end(), [&](unsigned run) {
        const std::vector<unsigned> &made = problem.tasks[run].outputs;
        return std::count(made.begin(), made.end(), value);
      });
    };
    const std::vector<unsigned> &inputs = problem.tasks[task].inputs;
    if (!std::all_of(inputs.begin(), inputs.end(), isMade))
      continue;
    schedule.push_back(task);
    least = std::min(least, tryAll(problem, maxIterations, length, schedule));
    schedule.pop_back();
  }
  return least;
}

TEST(Solver, IsAsGoodAsBruteForce) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Problem problem = makeRandomProblem(4 + seed % 3, seed);
    double iterations = getCost(problem, getPlainSchedule(problem)).iterations;
    Schedule none;
    EXPECT_LE(
        getCost(problem, solve(problem, makeGoal(0, iterations / 2)).schedule)
            .peakBytes,
        tryAll(problem, iterations * 1.5, problem.tasks.size() + 1, none));
  }
}
