// A real broker and its producer in one JVM, for examples/tests/kafka_broker.rs. It takes the
// broker's properties file, and then orders from standard input.

import kafka.Kafka;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;

void main(String[] args) {
    try {
        serve(Path.of(args[0]));
    } catch (Exception error) {
        error.printStackTrace();
    }
    // The broker's threads would keep the JVM alive.
    Runtime.getRuntime().halt(1);
}

void serve(Path file) throws Exception {
    String id = "--cluster-id=" + Uuid.randomUuid();
    StorageTool.execute(new String[] {"format", id, "-c", file.toString()}, System.err);
    var settings = Kafka.getPropsFromArgs(new String[] {file.toString()});
    new KafkaRaftServer(KafkaConfig.fromProps(settings), Time.SYSTEM).startup();

    Map<String, Object> client =
            Map.of("bootstrap.servers", settings.get("advertised.listeners"));
    var admin = Admin.create(client);
    // With several batches in flight, the first can be lost while a new topic gets its leader.
    var plain = producer(client, "max.in.flight.requests.per.connection", "1");
    var transactional = producer(client, "transactional.id", "test");
    transactional.initTransactions();

    for (String line = IO.readln(); line != null; line = IO.readln()) {
        String[] words = line.split(" ");
        String topic = words[1];
        int number = Integer.parseInt(words[2]);
        switch (words[0]) {
            case "create" ->
                admin.createTopics(List.of(new NewTopic(topic, number, (short) 1))).all().get();
            case "trim" -> {
                var end = RecordsToDelete.beforeOffset(Long.parseLong(words[3]));
                admin.deleteRecords(Map.of(new TopicPartition(topic, number), end)).all().get();
            }
            case "send" -> plain.send(record(words));
            case "abort" -> {
                transactional.beginTransaction();
                transactional.send(record(words)).get();
                transactional.abortTransaction();
            }
            default -> throw new IllegalArgumentException(line);
        }
        if (!words[0].equals("send")) {
            IO.println("done: " + line);
        }
    }
}

Producer<String, String> producer(Map<String, Object> client, String name, String value) {
    var settings = new HashMap<>(client);
    settings.put(name, value);
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
}

/** The words are the order, topic, partition, time, key and value. */
ProducerRecord<String, String> record(String[] words) {
    return new ProducerRecord<>(words[1], Integer.valueOf(words[2]), Long.valueOf(words[3]),
            orNull(words[4]), orNull(words[5]));
}

String orNull(String word) {
    return word.equals("null") ? null : word;
}
