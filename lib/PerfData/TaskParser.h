//===- TaskParser.h - Read the records that change a process --------------===//

#ifndef ZBRS_LIB_PERFDATA_TASKPARSER_H
#define ZBRS_LIB_PERFDATA_TASKPARSER_H

#include "zbrs/PerfData/EventTable.h"
#include "zbrs/PerfData/TaskEvent.h"

namespace zbrs {

/// Appends to \p Events what an MMAP, MMAP2, COMM, FORK or EXIT record does to
/// user code, if anything. Returns false if the record is malformed.
bool parseTaskRecord(const RecordView &Record, const EventTable &Table,
                     uint64_t Time, std::vector<TaskEvent> &Events);

} // namespace zbrs

#endif // ZBRS_LIB_PERFDATA_TASKPARSER_H
