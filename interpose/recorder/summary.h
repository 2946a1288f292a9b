// What can be said of a record without symbols: the line at exit, and the answers of gpuleak.h.
#pragma once
#include "report/format/process_record.h"

namespace gpuleak::recorder {

// The holdings that the application seems to have acquired and should release.
std::vector<record::Holding> application_holdings(const record::Process& process);

// Empty if there is nothing to see.
std::string summarise(const record::Process& process);

}  // namespace gpuleak::recorder
