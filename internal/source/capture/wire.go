package capture

import "time"

// These types are format version 1. A JSON name, its type and its meaning never change, and a field may be added.
// A Go name is that of the observation's field, by which convert.go pairs the two.

type observed struct {
	At               time.Time     `json:"at"`
	Group            group         `json:"group"`
	Topics           []topic       `json:"topics,omitempty"`
	Partitions       []partition   `json:"partitions,omitempty"`
	History          history       `json:"history,omitzero"`
	OffsetsPartition *replication  `json:"offsets_partition,omitempty"`
	DeadLetters      []partition   `json:"dead_letters,omitempty"`
	Details          details       `json:"details,omitzero"`
	SinkWaits        []sinkWait    `json:"sink_waits,omitempty"`
	Scrapes          *scrapes      `json:"scrapes,omitempty"`
	Archive          *archive      `json:"archive,omitempty"`
	Watched          time.Duration `json:"watched,omitempty"`
	Remembered       bool          `json:"remembered,omitempty"`
	Past             bool          `json:"past,omitempty"`
	Gaps             []gap         `json:"gaps,omitempty"`
}

type gap struct {
	Part   sentence `json:"check"`
	Reason sentence `json:"reason"`
	Remedy sentence `json:"remedy,omitempty"`
}

type group struct {
	ID               string         `json:"id"`
	Type             string         `json:"type"`
	State            string         `json:"state,omitempty"`
	ProtocolType     string         `json:"protocol_type,omitempty"`
	Assignor         string         `json:"assignor,omitempty"`
	Epoch            *int32         `json:"epoch,omitempty"`
	Coordinator      *broker        `json:"coordinator,omitempty"`
	Members          []member       `json:"members,omitempty"`
	CoordinatorError sentence       `json:"coordinator_error,omitempty"`
	Topology         []subtopology  `json:"topology,omitempty"`
	Share            *shareSettings `json:"share,omitempty"`
}

type subtopology struct {
	ID     string   `json:"id"`
	Topics []string `json:"topics,omitempty"`
}

type shareSettings struct {
	RecordLock      time.Duration `json:"record_lock,omitempty"`
	DeliveryLimit   int64         `json:"delivery_limit,omitempty"`
	MaxRecordLocks  int64         `json:"max_record_locks,omitempty"`
	DeadLetterTopic string        `json:"dead_letter_topic,omitempty"`
}

type broker struct {
	ID      int32  `json:"id"`
	Address string `json:"address"`
}

type member struct {
	ID               string        `json:"id"`
	InstanceID       string        `json:"instance_id,omitempty"`
	ClientID         string        `json:"client_id,omitempty"`
	Host             string        `json:"host,omitempty"`
	Topics           []string      `json:"topics,omitempty"`
	Assigned         []assignment  `json:"assigned,omitempty"`
	SessionTimeout   time.Duration `json:"session_timeout,omitempty"`
	RebalanceTimeout time.Duration `json:"rebalance_timeout,omitempty"`
	Subscription     *subscription `json:"subscription,omitempty"`
	Revoking         bool          `json:"revoking,omitempty"`
	Classic          bool          `json:"classic,omitempty"`
	Streams          *streamThread `json:"streams,omitempty"`
}

type streamThread struct {
	ProcessID  string       `json:"process_id"`
	Restoring  []taskOffset `json:"restoring,omitempty"`
	LocalState []taskOffset `json:"local_state,omitempty"`
}

type taskOffset struct {
	Subtopology string `json:"subtopology"`
	Partition   int32  `json:"partition"`
	Offset      int64  `json:"offset"`
	End         int64  `json:"end,omitempty"`
	Running     bool   `json:"running,omitempty"`
}

type subscription struct {
	Version       int16 `json:"version"`
	EmptyUserData bool  `json:"empty_user_data,omitempty"`
	Generation    int32 `json:"generation,omitempty"`
}

type assignment struct {
	Topic      string  `json:"topic"`
	Partitions []int32 `json:"partitions"`
}

type topic struct {
	Name        string        `json:"name"`
	Compacted   bool          `json:"compacted,omitempty"`
	Retention   time.Duration `json:"retention,omitempty"`
	SizeLimited bool          `json:"size_limited,omitempty"`
	Tiered      bool          `json:"tiered,omitempty"`
}

type partitionID struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
}

type partition struct {
	partitionID
	Committed    *int64       `json:"committed,omitempty"`
	Log          *log         `json:"log,omitempty"`
	Problem      sentence     `json:"problem,omitempty"`
	Leader       *int32       `json:"leader,omitempty"`
	Replication  *replication `json:"replication,omitempty"`
	Oldest       time.Time    `json:"oldest,omitzero"`
	Acknowledged int64        `json:"acknowledged,omitempty"`
	FirstUnread  *dating      `json:"first_unread,omitempty"`
	OnlyMarkers  bool         `json:"only_markers,omitempty"`
	Commits      []commit     `json:"commits,omitempty"`
	Deletion     *deletion    `json:"deletion,omitempty"`
	SeenEnds     []mark       `json:"seen_ends,omitempty"`
	DatedEnds    []mark       `json:"dated_ends,omitempty"`
	Postdated    bool         `json:"postdated,omitempty"`
}

type log struct {
	Start      int64 `json:"start"`
	LastStable int64 `json:"last_stable"`
	End        int64 `json:"end"`
}

type replication struct {
	HasLeader bool `json:"has_leader"`
	Replicas  int  `json:"replicas"`
	InSync    int  `json:"in_sync"`
	MinInSync int  `json:"min_in_sync,omitempty"`
}

type dating struct {
	At        time.Time `json:"at"`
	Precision string    `json:"precision"`
}

type deletion struct {
	At     time.Time `json:"at"`
	Offset *int64    `json:"offset,omitempty"`
}

type mark struct {
	At     time.Time `json:"at"`
	Offset int64     `json:"offset"`
}

type commit struct {
	mark
	Standing bool          `json:"standing,omitempty"`
	Within   time.Duration `json:"within,omitempty"`
}

type history struct {
	Source      sentence      `json:"source"`
	From        time.Time     `json:"from"`
	Unbroken    time.Time     `json:"unbroken"`
	CommitsFrom time.Time     `json:"commits_from,omitzero"`
	Whole       bool          `json:"whole,omitempty"`
	Rebalances  []rebalance   `json:"rebalances,omitempty"`
	Stays       []lifetime    `json:"stays,omitempty"`
	States      []stateChange `json:"states,omitempty"`
	Resolution  time.Duration `json:"resolution,omitempty"`
	Pauses      []pause       `json:"pauses,omitempty"`
	LastRecord  time.Time     `json:"last_record,omitzero"`
}

type pause struct {
	From       time.Time     `json:"from"`
	To         time.Time     `json:"to"`
	Epochs     int           `json:"epochs,omitempty"`
	Resolution time.Duration `json:"resolution,omitempty"`
}

type rebalance struct {
	At      time.Time `json:"at"`
	Epoch   *int32    `json:"epoch,omitempty"`
	Members int       `json:"members"`
}

type lifetime struct {
	Member        member    `json:"member"`
	Joined        time.Time `json:"joined,omitzero"`
	Left          time.Time `json:"left,omitzero"`
	FirstAssigned time.Time `json:"first_assigned,omitzero"`
	LastAssigned  time.Time `json:"last_assigned,omitzero"`
	Rough         bool      `json:"rough,omitempty"`
}

type stateChange struct {
	At    time.Time `json:"at"`
	State string    `json:"state"`
}

type details struct {
	Keys         []keySample       `json:"keys,omitempty"`
	Records      []recordSample    `json:"records,omitempty"`
	Transactions []openTransaction `json:"transactions,omitempty"`
	Quotas       []quota           `json:"quotas,omitempty"`
	Fetch        *fetchSize        `json:"fetch,omitempty"`
	Pending      *pendingCommit    `json:"pending,omitempty"`
	Changelogs   []changelog       `json:"changelogs,omitempty"`
}

type changelog struct {
	partitionID
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

type keySample struct {
	partitionID
	Records int      `json:"records"`
	Top     int      `json:"top"`
	TopHash sentence `json:"top_hash,omitempty"`
}

type recordSample struct {
	partitionID
	Shapes []shape `json:"shapes"`
}

type shape struct {
	Offset  int64    `json:"offset"`
	Bytes   int      `json:"bytes"`
	Framing sentence `json:"framing"`
	Codec   sentence `json:"codec"`
}

type openTransaction struct {
	partitionID
	ProducerID      int64  `json:"producer_id"`
	TransactionalID string `json:"transactional_id,omitempty"`
}

type quota struct {
	Entity         sentence `json:"entity"`
	BytesPerSecond float64  `json:"bytes_per_second"`
	ClientID       sentence `json:"client_id,omitempty"`
	OfUser         bool     `json:"of_user,omitempty"`
}

type fetchSize struct {
	RecordBytes float64 `json:"record_bytes"`
	Leaders     int     `json:"leaders"`
}

type pendingCommit struct {
	Partitions      []partitionID `json:"partitions"`
	ProducerID      *int64        `json:"producer_id,omitempty"`
	TransactionalID sentence      `json:"transactional_id,omitempty"`
}

type sinkWait struct {
	Kind     sentence `json:"kind"`
	Name     string   `json:"name,omitempty"`
	Pool     string   `json:"pool,omitempty"`
	Size     int      `json:"size,omitempty"`
	Setting  sentence `json:"setting,omitempty"`
	Waiting  int      `json:"waiting"`
	Handlers int      `json:"handlers,omitempty"`
}

type scrapes struct {
	Exporter   sentence      `json:"exporter"`
	Partitions []partitionID `json:"partitions"`
	Owners     []member      `json:"owners,omitempty"`
	Samples    []scrape      `json:"samples"`
}

type scrape struct {
	At        time.Time `json:"at"`
	Members   *int      `json:"members,omitempty"`
	Committed []int64   `json:"committed"`
	Ends      []int64   `json:"ends,omitempty"`
	Owners    []int64   `json:"owners,omitempty"`
}

type archive struct {
	Exporter string   `json:"exporter"`
	Samples  []sample `json:"samples"`
	Doubtful bool     `json:"doubtful,omitempty"`
}

type sample struct {
	At      time.Time `json:"at"`
	Lag     int64     `json:"lag"`
	Members *int      `json:"members,omitempty"`
}
