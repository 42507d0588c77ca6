"""Gets the jars that weir adds to Spark. It runs in the Python that `weir setup spark` installs.

usage: jars.py fetch FOLDER | jars.py compile JAR
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE.parents[1] / "notebooks" / "java"
COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"

# conda's Java knows only the public authorities, and a company's mirror may have its own.
TRUST_STORES = ("/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts")


def fetch(folder: Path) -> None:
    """By Maven, which follows the mirrors, proxies and logins of ~/.m2/settings.xml."""
    shutil.rmtree(folder, ignore_errors=True)
    options = [f"-Djavax.net.ssl.trustStore={s}" for s in TRUST_STORES if os.path.exists(s)]
    settings = os.environ | {"MAVEN_OPTS": " ".join([*options, os.getenv("MAVEN_OPTS", "")])}

    for line in (HERE / "jars.txt").read_text().splitlines()[1:]:
        artifact, digest = line.split()
        print(f"  {artifact}", flush=True)
        maven = [f"{sys.prefix}/bin/mvn", "--batch-mode", "--quiet", COPY]
        maven += [f"-Dmaven.repo.local={folder.parent / 'maven'}", f"-DoutputDirectory={folder}"]
        if subprocess.run([*maven, f"-Dartifact={artifact}"], env=settings, cwd=HERE).returncode:
            sys.exit(f"Maven could not get {artifact}. A mirror goes in ~/.m2/settings.xml.")

        jar = folder / ("-".join(artifact.split(":")[1:]) + ".jar")
        if hashlib.sha256(jar.read_bytes()).hexdigest() != digest:
            shutil.rmtree(folder.parent / "maven")
            sys.exit(f"{jar.name} is not the file that weir expects: its checksum differs.")
    shutil.rmtree(folder.parent / "maven")


def compile_sources(jar: Path) -> None:
    libraries = f"{os.environ['SPARK_HOME']}/jars/*:{jar.parent}/jars/*"
    with tempfile.TemporaryDirectory(dir=jar.parent) as work:
        classes = Path(work, "classes")
        javac = [f"{os.environ['JAVA_HOME']}/bin/javac", "-proc:none", "--release", "17"]
        javac += ["-Xlint:all,-path,-classfile", "-Werror", "-cp", libraries, "-d", str(classes)]
        if subprocess.run([*javac, *SOURCES.rglob("*.java")]).returncode:
            sys.exit(1)

        with zipfile.ZipFile(Path(work, "new.jar"), "w") as archive:
            for file in classes.rglob("*.class"):
                archive.write(file, file.relative_to(classes))
            for file in (SOURCES / "services").iterdir():
                archive.write(file, f"META-INF/services/{file.name}")
        Path(work, "new.jar").replace(jar)


if __name__ == "__main__":
    {"fetch": fetch, "compile": compile_sources}[sys.argv[1]](Path(sys.argv[2]))
