package client

import (
	"cmp"
	"context"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Configs holds the named settings of one resource, or why they could not be read.
type Configs struct {
	Values map[string]string
	Err    error
}

// ReadConfigs gives the named configs of each resource.
func (c *Client) ReadConfigs(ctx context.Context, kind kmsg.ConfigResourceType, names []string, keys ...string) map[string]Configs {
	all := map[string]Configs{}
	if len(names) == 0 {
		return all
	}
	req := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range names {
		req.Resources = append(req.Resources,
			kmsg.DescribeConfigsRequestResource{ResourceType: kind, ResourceName: name, ConfigNames: keys})
	}
	resp, err := req.RequestWith(ctx, c.kafka)
	for _, name := range names {
		all[name] = Configs{Err: cmp.Or(err, errNoAnswer)}
	}
	if err != nil {
		return all
	}
	for _, resource := range resp.Resources {
		s := Configs{Values: map[string]string{}, Err: kerr.ErrorForCode(resource.ErrorCode)}
		for _, config := range resource.Configs {
			if config.Value != nil {
				s.Values[config.Name] = *config.Value
			}
		}
		all[resource.ResourceName] = s
	}
	return all
}

// Number is zero for a config that is missing.
func (s Configs) Number(key string) int64 {
	n, _ := strconv.ParseInt(s.Values[key], 10, 64)
	return n
}

// ReadQuotas gives all the client quotas of the cluster.
func (c *Client) ReadQuotas(ctx context.Context) ([]kmsg.DescribeClientQuotasResponseEntry, error) {
	resp, err := kmsg.NewPtrDescribeClientQuotasRequest().RequestWith(ctx, c.kafka)
	if err != nil {
		return nil, err
	}
	return resp.Entries, kerr.ErrorForCode(resp.ErrorCode)
}
