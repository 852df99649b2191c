package leaderboard;

import io.lettuce.core.resource.Delay;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;

/** A leaderboard that is stored in MariaDB and ranked by rankboard. */
@SpringBootApplication
@EnableScheduling
public class Application {
    static void main(String[] args) {
        SpringApplication.run(Application.class, args);
    }

    @Bean
    Clock clock(@Value("${leaderboard.test-clock:#{null}}") Instant frozen) {
        return frozen == null ? Clock.systemUTC() : Clock.fixed(frozen, ZoneOffset.UTC);
    }

    /** After a long outage, Lettuce would wait up to 30 seconds between attempts. */
    @Bean
    ClientResourcesBuilderCustomizer reconnectEverySecond() {
        return resources -> resources.reconnectDelay(Delay.constant(Duration.ofSeconds(1)));
    }
}
