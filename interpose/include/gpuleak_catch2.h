/* Makes gpuleak's findings name their Catch2 test case. Include it in one file of a test program, after Catch2.
 * With Catch2 2 that is the file that defines CATCH_CONFIG_MAIN or CATCH_CONFIG_RUNNER. */
#ifndef GPULEAK_CATCH2_H
#define GPULEAK_CATCH2_H

#include "gpuleak.h"

#if defined(CATCH_VERSION_MAJOR) && CATCH_VERSION_MAJOR == 2
#ifndef CATCH_CONFIG_EXTERNAL_INTERFACES
#error "With Catch2 2, include gpuleak_catch2.h in the file that defines CATCH_CONFIG_MAIN or CATCH_CONFIG_RUNNER"
#endif
using gpuleak_catch2_base = Catch::TestEventListenerBase;
#else
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using gpuleak_catch2_base = Catch::EventListenerBase;
#endif

struct gpuleak_catch2_listener : gpuleak_catch2_base {
  using gpuleak_catch2_base::gpuleak_catch2_base;

  void testCaseStarting(const Catch::TestCaseInfo& test) override { gpuleak_scope_begin(test.name.c_str()); }
  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    gpuleak_scope_end(stats.totals.testCases.passed == 0);
  }
};

CATCH_REGISTER_LISTENER(gpuleak_catch2_listener)

#endif
