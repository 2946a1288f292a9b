#pragma once
#include "report/format/process_record.h"

namespace gpuleak::recorder {

// Who this process is. Of the environment it holds only the rank, the job and the run.
record::Identity identify_process();

}  // namespace gpuleak::recorder
