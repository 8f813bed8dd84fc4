package observation

// Details are the costly parts of an Observation, read only where Needs asks for them.
type Details struct {
	Keys         []KeySample       `json:"keys,omitempty"`
	Records      []RecordSample    `json:"records,omitempty"`
	Transactions []OpenTransaction `json:"transactions,omitempty"`
	// Quotas are the fetch quotas that can apply to the members.
	Quotas []Quota `json:"quotas,omitempty"`
	// Fetch is read where a quota applies, and takes Read on the topic.
	Fetch *FetchSize `json:"fetch,omitempty"`
	// Pending is nil unless a transaction holds commits of the group.
	Pending *PendingCommit `json:"pending,omitempty"`
	// Changelogs are those of a Streams application that this user may describe.
	Changelogs []Changelog `json:"changelogs,omitempty"`
}

// A FetchSize turns a rate of records into what a fetch quota counts.
type FetchSize struct {
	// RecordBytes is the mean size of the next unread records as a broker sends them: in batches, and compressed.
	RecordBytes float64 `json:"record_bytes"`
	// Leaders counts the brokers that lead the group's partitions. Each applies a quota by itself.
	Leaders int `json:"leaders"`
}

// A PendingCommit is offsets that were sent in a transaction which is still open. A new owner of their partitions cannot start until it ends.
type PendingCommit struct {
	Partitions []PartitionID `json:"partitions"`
	// ProducerID is nil without Read on the offsets log, and TransactionalID blank without Describe on that id.
	ProducerID      *int64 `json:"producer_id,omitempty"`
	TransactionalID string `json:"transactional_id,omitempty"`
}

// A KeySample is the commonest key among a partition's latest records.
type KeySample struct {
	PartitionID
	Records int `json:"records"`
	Top     int `json:"top"`
	// TopHash stands for the key, which never leaves the process. It is blank for records without one.
	TopHash string `json:"top_hash,omitempty"`
}

// A RecordSample holds the shapes of the records around a commit, oldest first.
type RecordSample struct {
	PartitionID
	Shapes []Shape `json:"shapes"`
}

// A Shape is what can be said of a record's value without showing it.
type Shape struct {
	Offset int64 `json:"offset"`
	Bytes  int   `json:"bytes"`
	// Framing is a phrase, such as "JSON" or "schema id 7".
	Framing string `json:"framing"`
	Codec   string `json:"codec"`
}

// An OpenTransaction is the one that holds a partition's last stable offset.
type OpenTransaction struct {
	PartitionID
	ProducerID int64 `json:"producer_id"`
	// TransactionalID is blank without a right on it.
	TransactionalID string `json:"transactional_id,omitempty"`
}

// A Quota caps what a broker sends to a client id or a user.
type Quota struct {
	Entity         string  `json:"entity"`
	BytesPerSecond float64 `json:"bytes_per_second"`
	// ClientID is set where the quota names one. Members with one client id share their quota.
	ClientID string `json:"client_id,omitempty"`
	// OfUser is true where it is a user's, which all members may share. Kafka does not show which user a member is.
	OfUser bool `json:"of_user,omitempty"`
}
