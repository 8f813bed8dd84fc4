package kafka

import (
	"slices"
	"sync"
	"time"

	"kafkalag/internal/source/offsetslog"
)

// keptLogBytes holds the logs of two groups of 10,000 partitions, or of all the small ones that are remembered.
const keptLogBytes = 24 << 20

// keptLogs holds what calls have read of the offsets log, so that the next reads only what is new.
type keptLogs struct {
	mu sync.Mutex
	// logs has the least lately used first.
	logs []keptLog
}

type logKey struct {
	group    string
	topic    [16]byte
	lookBack time.Duration
}

type keptLog struct {
	logKey
	log   *offsetslog.Log
	bytes int
}

// take is nil where there is none. The log is the caller's alone, until it is put back.
func (k *keptLogs) take(key logKey) *offsetslog.Log {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := slices.IndexFunc(k.logs, func(kept keptLog) bool { return kept.logKey == key })
	if i < 0 {
		return nil
	}
	log := k.logs[i].log
	k.logs = slices.Delete(k.logs, i, i+1)
	return log
}

func (k *keptLogs) put(key logKey, log *offsetslog.Log) {
	latest := keptLog{key, log, log.Suspend()}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.logs = append(slices.DeleteFunc(k.logs, func(kept keptLog) bool { return kept.logKey == key }), latest)
	bytes := 0
	for i, kept := range slices.Backward(k.logs) {
		if bytes += kept.bytes; bytes > keptLogBytes || len(k.logs)-i > rememberedGroups {
			k.logs = slices.Delete(k.logs, 0, i+1)
			return
		}
	}
}
