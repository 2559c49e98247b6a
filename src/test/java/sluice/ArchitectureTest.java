package sluice;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    /** From the top. A package may use only the rows below its own. */
    private static final List<List<String>> ROWS = List.of(
            List.of("cli"),
            List.of("server"),
            List.of("config"),
            List.of("mqtt", "http", "source", "sink", "login", "cluster"),
            List.of("insight"),
            List.of("engine", "auth", "httpclient"),
            List.of("store"),
            List.of("queue", "session", "schedule"),
            List.of("expr", "record"),
            List.of("message"),
            List.of("memory", "log"),
            List.of("setting", "worker"));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("sluice");

    private static int rowOf(String topPackage) {
        return IntStream.range(0, ROWS.size())
                .filter(row -> ROWS.get(row).contains(topPackage))
                .findFirst()
                .orElseThrow(() -> new AssertionError("sluice." + topPackage + " is in no row"));
    }

    @Test
    void eachPackageUsesOnlyTheRowsBelowIt() {
        List<String> upwards = new ArrayList<>();
        CLASSES.forEach(type -> type.getDirectDependenciesFromSelf().forEach(dependency -> {
            List<String> from = List.of(type.getPackageName().split("\\.", -1));
            List<String> to = List.of(dependency
                    .getTargetClass()
                    .getBaseComponentType()
                    .getPackageName()
                    .split("\\.", -1));
            if (to.get(0).equals("sluice")
                    && !to.get(1).equals(from.get(1))
                    && rowOf(to.get(1)) <= rowOf(from.get(1))) {
                upwards.add(dependency.getDescription());
            }
        }));
        assertThat(upwards).isEmpty();
    }

    /** The module sluice-worker packs it alone, and has no dependencies. */
    @Test
    void theWorkerLibraryUsesOnlyTheJdk() {
        noClasses()
                .that()
                .resideInAPackage("sluice.worker")
                .should()
                .dependOnClassesThat()
                .resideOutsideOfPackages("sluice.worker", "java..", "javax..", "org.jspecify..")
                .check(CLASSES);
    }

    /** The types of sink are left out: each extends the package {@code sink}, which lists them in one switch. */
    @Test
    void noPackagesDependOnEachOtherInACycle() {
        SlicesRuleDefinition.slices()
                .matching("sluice.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(
                        JavaClass.Predicates.simpleName("SinkSpec"),
                        JavaClass.Predicates.resideInAPackage("sluice.sink.*"))
                .check(CLASSES);
    }

    /** Commands are the exception, since {@code HttpURLConnection} is ready far sooner than any other client. */
    @Test
    void theServerHasOneHttpClient() {
        noClasses()
                .that()
                .resideOutsideOfPackages("sluice.httpclient", "sluice.cli..")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "java\\.net\\.(http\\..*|HttpURLConnection)|io\\.vertx\\.core\\.http\\.HttpClient(Agent)?")
                .check(CLASSES);
    }

    @Test
    void onlyOneClassUsesALibrarysInternals() {
        noClasses()
                .that()
                .doNotHaveFullyQualifiedName("sluice.http.rest.Pipelines")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..impl..", "..internal..", "..internals..", "sun..")
                .check(CLASSES);
    }

    @Test
    void theRulesTouchNoSocketLockFileOrWallClock() {
        noClasses()
                .that()
                .resideInAnyPackage("sluice.queue..", "sluice.session..", "sluice.schedule..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "io.netty..",
                        "io.vertx..",
                        "org.rocksdb..",
                        "java.net..",
                        "java.nio.file..",
                        "java.util.concurrent.locks..")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(Instant.class, "now")
                .check(CLASSES);
    }

    @Test
    void everyPackageSaysWhatItIsFor() {
        assertThat(CLASSES.stream().map(type -> type.getPackage()).distinct())
                .allMatch(each -> each.tryGetPackageInfo().isPresent(), "has a package-info");
    }
}
