// Reads the topic that is named like its group, and starts again after an error, until standard input closes.
const { Kafka } = require('kafkajs')
const net = require('node:net')
const { once } = require('node:events')
const { setTimeout: sleep } = require('node:timers/promises')

const [, broker, groupId, fault, username, password, sink] = process.argv.slice(2)
process.stdin.on('end', () => process.exit(0)).resume()
const kafka = new Kafka({ brokers: [broker], ssl: fault === 'tls', sasl: username ? { mechanism: 'plain', username, password } : undefined })

async function eachMessage() {
  if (fault === 'sink') {
    const [host, port] = sink.split(':')
    await once(net.connect(port, host), 'connect')
  }
  for (const kept = []; fault === 'memory'; ) kept.push(new Array(1e6).fill(0))
}

async function main() {
  for (;; await sleep(5000)) {
    const consumer = kafka.consumer({ groupId, ...(fault === 'session' && { sessionTimeout: 2000, heartbeatInterval: 500 }) })
    const crashed = new Promise(done => consumer.on(consumer.events.CRASH, e => e.payload.restart || done()))
    try {
      await consumer.connect()
      await consumer.subscribe({ topic: groupId, fromBeginning: true })
      await consumer.run({ eachMessage })
      await crashed
    } catch (e) {
      console.error(e)
    }
    await consumer.disconnect()
  }
}
main()
