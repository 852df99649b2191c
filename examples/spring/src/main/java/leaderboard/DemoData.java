package leaderboard;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

final class DemoData {
    private static final List<String> TRAITS = List.of("Bold", "Calm", "Keen", "Quiet", "Swift");
    private static final List<String> ANIMALS =
        List.of("Ferret", "Heron", "Ibex", "Koala", "Lynx", "Moose", "Otter", "Raven", "Wolf");
    private static final int HOURS = 240;

    private DemoData() {}

    /** One match for each hour of the last ten days. The same key gives the same matches. */
    static List<Ledger.Write> matches(String key, Instant now) {
        var random = new Random(key.hashCode());
        return IntStream.rangeClosed(1, HOURS).mapToObj(hour -> new Ledger.Write(
            key + "/" + hour,
            Ledger.Operation.ADD,
            pick(TRAITS, random) + " " + pick(ANIMALS, random),
            BigDecimal.valueOf(random.nextInt(50_000), 2),
            now.minus(Duration.ofHours(HOURS - hour)))).toList();
    }

    private static String pick(List<String> words, Random random) {
        return words.get(random.nextInt(words.size()));
    }
}
