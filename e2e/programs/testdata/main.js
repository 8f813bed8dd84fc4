// KafkaJS consumers, by the lines "start ID KEY=VALUE..." and "stop ID", until standard input closes.
const { Kafka, logLevel } = require('kafkajs')
const { createInterface } = require('node:readline')
const { setTimeout: sleep } = require('node:timers/promises')

async function start(args) {
  const kafka = new Kafka({ brokers: [args['bootstrap.servers']], logLevel: logLevel.WARN })
  const consumer = kafka.consumer({ groupId: args['group.id'] })
  await consumer.subscribe({ topic: args.topic })
  await consumer.run({ eachMessage: () => sleep(Number(args.ms ?? 0)) })
  return consumer
}

async function serve() {
  const consumers = new Map()
  for await (const line of createInterface({ input: process.stdin })) {
    const [command, id, ...pairs] = line.split(' ')
    if (command === 'start') {
      consumers.set(id, start(Object.fromEntries(pairs.map(pair => pair.split('=')))))
    } else {
      await (await consumers.get(id)).disconnect()
    }
  }
  process.exit()
}

serve()
