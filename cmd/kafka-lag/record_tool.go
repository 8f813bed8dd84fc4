package main

import (
	_ "embed"
	"io"

	"github.com/spf13/cobra"
)

//go:embed RecordTool.java
var recordTool string

// recordToolCommand only prints the program, since kafka-lag itself neither writes to a cluster nor lets out a record.
func recordToolCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "record-tool",
		Short: "Print a Java program that saves, skips or replays a record",
		Example: "  kafka-lag record-tool > RecordTool.java\n" +
			"  kafka-run-class.sh RecordTool.java save --bootstrap-server localhost:9092 \\\n" +
			"    --topic orders --partition 0 --offset 17",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), recordTool)
			return err
		},
	}
}
