//go:build kafka

package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"kafkalag/internal/testkit/ports"
	"kafkalag/internal/testkit/testcert"
)

// The users of the SASL listeners, who share one password. Each has only the ACLs that its name says.
const (
	// Describer has Describe on every group, and on every topic but the offsets log and those that begin with "hidden".
	Describer = "describer"
	// Reader has Describe on every group, and Read and DescribeConfigs on every topic.
	Reader   = "reader"
	Password = "canary-pa55word"
)

// Listeners are a broker's addresses. Anyone may do anything on Plain and on MutualTLS.
type Listeners struct {
	Plain, SASL, MutualTLS, SASLOverTLS string
	// Misadvertised answers, and sends its clients on to Nowhere, where nothing listens.
	Misadvertised, Nowhere string

	controller string
}

// A Cluster is running brokers. Its Listeners are those of the first, which is also the controller.
type Cluster struct {
	*Release
	Listeners
	Certs  testcert.Files
	Client *kgo.Client
	Admin  *kadm.Client

	brokers []*process
}

const protocols = "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,ASTRAY:PLAINTEXT"

const serverProperties = `
node.id=%[1]d
log.dirs=%[2]s
controller.quorum.voters=0@%[3]s
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listener.security.protocol.map=` + protocols + `
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
share.coordinator.state.topic.num.partitions=1
log.cleaner.dedupe.buffer.size=8388608
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:CN=%[4]s
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
ssl.keystore.type=PEM
ssl.keystore.location=%[5]s
ssl.truststore.type=PEM
ssl.truststore.location=%[6]s
listener.name.ssl.ssl.client.auth=required
`

// Start runs a cluster. Each setting is a line of server.properties.
func (r *Release) Start(brokers int, settings ...string) (*Cluster, error) {
	return r.start(brokers, func(int, *Listeners) []string { return settings })
}

// start asks for the settings of each broker, whose listeners may be moved meanwhile.
func (r *Release) start(brokers int, settingsOf func(id int, l *Listeners) []string) (*Cluster, error) {
	dir, err := os.MkdirTemp(r.scratch, "cluster")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Release: r, brokers: make([]*process, brokers)}
	if c.Certs, err = testcert.Write(dir); err != nil {
		return nil, err
	}
	const each = 6
	addresses := make([]string, 1+each*brokers)
	for i := range addresses {
		address, err := ports.Reserve()
		if err != nil {
			return nil, err
		}
		addresses[i] = address.String()
	}
	var starts errgroup.Group
	for id := range brokers {
		own := addresses[1+each*id:]
		listeners := Listeners{own[0], own[1], own[2], own[3], own[4], own[5], addresses[0]}
		settings := settingsOf(id, &listeners)
		if id == 0 {
			c.Listeners = listeners
		}
		starts.Go(func() error { return c.startBroker(id, dir, addresses[0], listeners, settings) })
	}
	if err = starts.Wait(); err == nil {
		err = c.connect()
	}
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) startBroker(id int, dir, controller string, l Listeners, settings []string) error {
	data := filepath.Join(dir, fmt.Sprint("broker", id))
	honest := fmt.Sprintf("PLAINTEXT://%s,SASL_PLAINTEXT://%s,SSL://%s,SASL_SSL://%s", l.Plain, l.SASL, l.MutualTLS, l.SASLOverTLS)
	bound := honest + ",ASTRAY://" + l.Misadvertised
	lines := []string{
		fmt.Sprintf(serverProperties, id, filepath.ToSlash(data), controller, testcert.Name, filepath.ToSlash(c.Certs.Both), filepath.ToSlash(c.Certs.CA)),
		"advertised.listeners=" + honest + ",ASTRAY://" + l.Nowhere, "listeners=" + bound, "process.roles=broker",
	}
	if id == 0 {
		lines = append(lines, "listeners="+bound+",CONTROLLER://"+controller, "process.roles=broker,controller")
	}
	for _, listener := range []string{"sasl_plaintext", "sasl_ssl"} {
		const module = "listener.name.%s.%s.sasl.jaas.config=org.apache.kafka.common.security.%sLoginModule required %s;"
		users := fmt.Sprintf(`user_%s=%q user_%s=%q`, Describer, Password, Reader, Password)
		lines = append(lines, fmt.Sprintf(module, listener, "plain", "plain.Plain", users),
			fmt.Sprintf(module, listener, "scram-sha-256", "scram.Scram", ""), fmt.Sprintf(module, listener, "scram-sha-512", "scram.Scram", ""))
	}
	file := data + ".properties"
	if err := os.WriteFile(file, []byte(strings.Join(append(lines, settings...), "\n")), 0o600); err != nil {
		return err
	}
	_, err := c.Tool("kafka.tools.StorageTool", "format", "-t", "a2Fma2EtbGFnLXRlc3RzLg", "-c", file)
	if err == nil {
		c.brokers[id], err = start(dir, nil, "java", c.javaArgs("Broker", file)...)
	}
	return err
}

func (c *Cluster) connect() (err error) {
	if c.Client, err = kgo.NewClient(kgo.SeedBrokers(c.Plain), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0)); err != nil {
		return err
	}
	c.Admin = kadm.NewClient(c.Client)
	if err := c.awaitBrokers(len(c.brokers)); err != nil {
		return err
	}
	return c.addUsers(context.Background())
}

func (c *Cluster) awaitBrokers(count int) error {
	return Await(func() error {
		metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(context.Background(), c.Client)
		if err != nil {
			return fmt.Errorf("%w\n%s", err, c.brokers[0].tail())
		}
		if len(metadata.Brokers) != count {
			return fmt.Errorf("%d brokers are registered, not %d", len(metadata.Brokers), count)
		}
		return nil
	})
}

func (c *Cluster) addUsers(ctx context.Context) error {
	const iterations = 4096
	var errs []error
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := c.Admin.AlterUserSCRAMs(ctx, nil, []kadm.UpsertSCRAM{{User: Reader, Mechanism: mechanism, Iterations: iterations, Password: Password}})
		errs = append(errs, err, altered.Error())
	}
	literal := func() *kadm.ACLBuilder { return kadm.NewACLs().ResourcePatternType(kadm.ACLPatternLiteral) }
	for _, acl := range []*kadm.ACLBuilder{
		literal().Allow("User:"+Describer, "User:"+Reader).Groups("*").Topics("*").Operations(kadm.OpDescribe),
		literal().Allow("User:"+Reader).Topics("*").Operations(kadm.OpRead, kadm.OpDescribeConfigs),
		kadm.NewACLs().ResourcePatternType(kadm.ACLPatternPrefixed).Deny("User:"+Describer).Topics("__", "hidden").Operations(kadm.OpAll),
	} {
		results, err := c.Admin.CreateACLs(ctx, acl)
		errs = append(errs, err)
		for _, result := range results {
			errs = append(errs, result.Err)
		}
	}
	return errors.Join(errs...)
}

// Kill ends one broker with no warning, and returns once the others miss it. It must not be the first.
func (c *Cluster) Kill(broker int) error {
	c.brokers[broker].stop()
	return c.awaitBrokers(len(c.brokers) - 1)
}

// Stop ends every broker.
func (c *Cluster) Stop() {
	if c.Client != nil {
		c.Client.Close()
	}
	for _, broker := range c.brokers {
		if broker != nil {
			broker.stop()
		}
	}
}
