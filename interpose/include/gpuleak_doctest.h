/* Makes gpuleak's findings name their doctest test case. Include it in one file of a test program, after doctest. */
#ifndef GPULEAK_DOCTEST_H
#define GPULEAK_DOCTEST_H

#include "gpuleak.h"

#ifndef DOCTEST_VERSION
#include <doctest/doctest.h>
#endif

struct gpuleak_doctest_listener : doctest::IReporter {
  explicit gpuleak_doctest_listener(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& test) override { gpuleak_scope_begin(test.m_name); }
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    gpuleak_scope_end(stats.failure_flags != 0);
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
};

DOCTEST_REGISTER_LISTENER("gpuleak", 0, gpuleak_doctest_listener);

#endif
