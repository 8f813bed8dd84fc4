// Runs each file, and prints the options with which KafkaJS accepted its consumer as "FILE KEY VALUE", split by tabs.
const { Kafka } = require('kafkajs')

const construct = Kafka.prototype.consumer
for (const file of process.argv.slice(2)) {
  /** @param {import('kafkajs').ConsumerConfig} options */
  Kafka.prototype.consumer = function (options) {
    const consumer = construct.call(this, options)
    Object.entries(options).forEach(([key, value]) => console.log(`${file}\t${key}\t${value}`))
    return consumer
  }
  try {
    require(file)
  } catch (error) {
    console.log(`${file}\terror\t${error.message}`)
  }
}
