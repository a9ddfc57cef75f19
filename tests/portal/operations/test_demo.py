import signal
import socket
from concurrent.futures import ThreadPoolExecutor

from tests.processes import Tadoru, eventually, listening, processes_in
from tests.visitor import Visitor, sign_ins

RULE = "# Bicycle Rules\n\n## Article 1 (Parking)\n\nBicycles are parked in the {} shed.\n"


def test_the_demo_runs_beside_commands_stops_cleanly_and_keeps_its_data(tmp_path):
    (tmp_path / "bicycles.md").write_text(RULE.format("north"))
    with Tadoru(tmp_path) as tadoru, ThreadPoolExecutor() as pool:
        # Both find an empty home, and race to set it up.
        imported = pool.submit(tadoru.run, "import_documents", "bicycles.md", "--folder=Site", "--readers=Employees")
        demo = tadoru.start("demo", "--port", 0)
        address, passwords = sign_ins(demo)
        imported.result()
        assert passwords.keys() == {"admin", "employee", "reviewer"}
        with Visitor(address) as visitor:
            walk = visitor.sign_in("employee", passwords["employee"]).ask("Where are bicycles parked?")
            assert "north shed" in visitor.answer(walk)
            cookies = visitor.cookies
        assert listening(processes_in(tmp_path)) == {"127.0.0.1"}

        assert demo.signal(signal.SIGINT) == 0
        assert eventually(lambda: not processes_in(tmp_path))
        assert "Traceback" not in demo.output

        demo = tadoru.start("demo", "--port", 0)
        address, again = sign_ins(demo)
        assert again == passwords
        with Visitor(address, cookies=cookies) as visitor:
            assert "north shed" in visitor.get(walk).text
        demo.process.terminate()
        assert demo.process.wait() == 0
        assert eventually(lambda: not processes_in(tmp_path))

        with socket.create_server(("127.0.0.1", 0)) as taken:
            assert "choose another with --port" in tadoru.refusal("demo", "--port", taken.getsockname()[1])
        assert not processes_in(tmp_path)

        demo = tadoru.start("demo", "--port", 0)
        demo.wait_for("Press Ctrl-C")
        demo.signal(signal.SIGKILL)
        assert eventually(lambda: not processes_in(tmp_path))
