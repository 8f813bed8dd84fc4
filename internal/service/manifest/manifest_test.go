package manifest

import "testing"

func TestRead(t *testing.T) {
	const absent = "(absent)"
	for _, c := range []struct{ file, text, name, want string }{
		{"pom.xml", "<project><properties><k>3.9.1</k></properties><dependencies><dependency><artifactId>kafka-clients</artifactId><version>${k}</version></dependency></dependencies></project>", "kafka-clients", "3.9.1"},
		{"pom.xml", "<project><dependencies><dependency><artifactId>kafka-clients</artifactId><scope>test</scope></dependency></dependencies></project>", "kafka-clients", absent},
		{"pom.xml", "<project><depend", "kafka-clients", absent},
		{"build.gradle.kts", `id("org.springframework.boot") version "3.5.0"`, "org.springframework.boot", "3.5.0"},
		{"build.gradle", `implementation "org.apache.kafka:kafka-clients:$kafkaVersion"`, "kafka-clients", ""},
		{"build.gradle", `// implementation "org.apache.kafka:kafka-clients:3.0.0"`, "kafka-clients", absent},
		{"build.sbt", `"org.apache.kafka" % "kafka-clients" % "3.7.0"`, "kafka-clients", "3.7.0"},
		{"go.mod", "module m\nrequire github.com/IBM/sarama v1.62.0\n", "github.com/IBM/sarama", "1.62.0"},
		{"package.json", "\ufeff" + `{"dependencies": {"kafkajs": "~2.2.4"}}`, "kafkajs", "2.2.4"},
		{"package.json", `{"dependencies": 5}`, "kafkajs", absent},
		{"requirements.txt", "confluent_kafka>=1.5\r\n", "confluent-kafka", ""},
		{"pyproject.toml", `dependencies = ["flask", "aiokafka~=0.14"]`, "aiokafka", "0.14"},
		{"pyproject.toml", `kafka-python = "^2.0.2"`, "kafka-python", "2.0.2"},
		{"pyproject.toml", `keywords = ["kafka"]`, "kafka", absent},
		{"Cargo.toml", `rdkafka = { version = "0.36" }`, "rdkafka", "0.36"},
		{"a.csproj", `<Project><ItemGroup><PackageReference Include="Confluent.Kafka" Version="2.6.0" /></ItemGroup></Project>`, "Confluent.Kafka", "2.6.0"},
	} {
		got, listed := Read(c.file, []byte(c.text))[c.name]
		if !listed {
			got = absent
		}
		if got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.file, c.text, got, c.want)
		}
	}
}
